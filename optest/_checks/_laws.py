"""A spec's `properties` and `law`: what must hold of outputs that no one answer describes."""

import traceback
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from optest._base.dtypes import float_of, is_float, widen
from optest._base.errors import SpecFault
from optest._base.modules import has_lost_asserts
from optest._base.operands import arrays_of, map_operands
from optest._base.result import Outcome, failure
from optest._cases.case import Case
from optest._checks._mismatch import wrong_values
from optest._checks._outcomes import caught
from optest._oracle import statistics
from optest._oracle.closeness import Equation, collecting, compared
from optest._oracle.oracle import Oracle
from optest._oracle.reference import Outputs, output_dtype
from optest._trace.arithmetic import Precision

SAMPLES = 1 << 17  # Enough to show a standard deviation that is 3% off, with room to spare.
_SURPRISE = 100  # Two seeds that agree on samples this unlikely did not do so by chance.
_OUTPUT = "output "  # Keeps an output apart from an input of the same name.
_MAY_RETURN = "may only return nothing, a truth value, or (samples, distribution) pairs"

Pair = tuple[str, np.ndarray, Any, np.dtype]  # A name, samples, their law and the dtype they were rounded to.


def seeds_wanted(oracle: Oracle) -> range:
    """One for each call whose draws are pooled. An op that is not random has one call, and no use for it."""
    first = oracle.case.kernel_seed or 0
    return range(first, first + _calls_wanted(oracle))


def _calls_wanted(oracle: Oracle) -> int:
    """Where the generator can make large cases, those bring the samples."""
    case, recipe = oracle.case, oracle.case.recipe
    if not (case.spec.random and (case.spec.law or case.spec.properties)):
        return 1
    outputs = [expected.values for expected in arrays_of(oracle.expected).values()]
    size = max((array.size for array in (*case.arrays.values(), *outputs)), default=1)
    can_grow = recipe is not None and bool(case.spec.free_cases)
    if recipe and (case.layouts or case.values != "normal"):
        most = 2
    elif can_grow:
        most = 8 if size > 1024 else 3
    else:
        most = 1024 if case.spec.law else 256
    return min(max(2, -(-SAMPLES // max(size, 1))), most)


def check_laws(oracle: Oracle, draws: list[Mapping[str, Any]], precision: Precision) -> list[Outcome]:
    """The faults, and how close each equation came. `draws` holds the outputs of one call for each seed."""
    pooled: dict[str, list[Pair]] = defaultdict(list)
    faults: list[Outcome] = []

    def pool_properties() -> None:
        for outputs in draws:
            with collecting() as equations:
                pairs = list(_properties(oracle, outputs))
            faults.extend(_equations(oracle, outputs, equations, precision) if equations else ())
            for pair in pairs:
                pooled[pair[0]].append(pair)

    faults.extend(caught(pool_properties))
    for name, pairs in pooled.items():
        faults += caught(partial(_test, oracle, name, pairs, is_independent=False))
    for label, law in oracle.laws.items():
        samples = [_as_draws(arrays_of(outputs)[label]) for outputs in draws]
        pairs = [(label, one, law, one.dtype) for one in samples]
        faults += caught(partial(_test, oracle, label, pairs, is_independent=True))
    return faults


def _as_draws(array: np.ndarray) -> np.ndarray:
    """The law of a complex output is that of each part."""
    return np.stack([array.real, array.imag], -1) if np.iscomplexobj(array) else array


def _properties(oracle: Oracle, outputs: Mapping[str, Any]) -> Iterator[Pair]:
    case, function = oracle.case, oracle.case.spec.properties
    if not function:
        return
    if has_lost_asserts(function.target):
        raise function.fault("was imported with its asserts turned off: run without -O and PYTHONOPTIMIZE")
    dtype = output_dtype(case, next(iter(case.spec.outputs)))
    try:
        pairs = _state(case, map_operands(widen, _operands(case, outputs)), case.attrs)
    except SpecFault as fault:
        if not isinstance(fault.__cause__, AssertionError):
            raise
        frame = traceback.extract_tb(fault.__cause__.__traceback__)[-1]
        message = str(fault.__cause__).strip() or f"this does not hold: {frame.line}"
        raise failure("property", message) from None
    if isinstance(pairs, bool | np.bool | np.ndarray) and np.asarray(pairs).dtype == bool:
        if not np.all(pairs):
            raise failure("property", f"{function} returned False")
        return
    if not isinstance(pairs, list | tuple | Mapping | None):
        raise function.fault(_MAY_RETURN)
    if isinstance(pairs, tuple) and len(pairs) == 2 and hasattr(pairs[1], "cdf"):
        pairs = [pairs]
    named = pairs if isinstance(pairs, Mapping) else {f"sample {n}": p for n, p in enumerate(pairs or ())}
    for name, pair in named.items():
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and hasattr(pair[1], "cdf")):
            raise function.fault(_MAY_RETURN)
        yield name, np.asarray(pair[0]), pair[1], dtype


def _operands(case: Case, outputs: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{_OUTPUT}{name}": output for name, output in outputs.items()} | case.inputs


def _state(case: Case, operands: dict[str, Any], attrs: Mapping[str, Any]) -> Any:
    outputs = {name.removeprefix(_OUTPUT): one for name, one in operands.items() if name not in case.inputs}
    return case.spec.properties(
        [Outputs.of(outputs), *(operands[name] for name in case.inputs)], attrs, case.extras
    )


def _equations(
    oracle: Oracle, outputs: Mapping[str, Any], equations: list[Equation], precision: Precision
) -> Iterator[Outcome]:
    case, dtypes = (
        oracle.case,
        [array.dtype for array in arrays_of(outputs).values() if is_float(array.dtype)],
    )
    dtype = max(dtypes, key=lambda one: float_of(one).unit, default=None)
    comparisons = compared(
        oracle, equations, partial(_state, case), _operands(case, outputs), dtype, precision
    )
    for equation, comparison in zip(equations, comparisons, strict=True):
        if comparison.worst <= 1:
            yield Outcome("pass", budget_used=comparison.worst)
            continue
        shown_as = dtype if dtype and is_float(comparison.got.dtype) else comparison.got.dtype
        outcome = wrong_values(f"`{equation.line}`", "", comparison, comparison.share.shape, shown_as)
        yield replace(outcome, symptom="property", tensor=None)


def _test(oracle: Oracle, name: str, pairs: list[Pair], is_independent: bool) -> None:
    samples = [pair[1] for pair in pairs]
    if not sum(one.size for one in samples):
        return
    if is_independent:  # One law for all the calls, so SciPy is asked once.
        pairs = [(name, np.stack(samples), *pairs[0][2:])]
    rng, found = oracle.case.rng(f"ranks of {name}"), []
    for _, values, law, dtype in pairs:
        try:
            found.append(statistics.ranks(values, law, dtype, rng))
        except ValueError as error:
            place = oracle.case.spec.place
            raise SpecFault(f"{place}: the distribution for {name} is unusable: {error}") from None
        if isinstance(found[-1], statistics.Flaw):
            raise failure(found[-1].symptom, f"{name}: {found[-1].message}", name)
    ranks = [one for one in found if isinstance(one, statistics.Ranks)]
    surprise = sum(one.surprise for one in ranks) / len(samples)
    repeats = len(samples) - len({one.tobytes() for one in samples})
    if repeats * surprise > _SURPRISE and (surprise > _SURPRISE or repeats == len(samples) - 1):
        raise failure("not random", f"{name}: different seeds give the same draws", name)
    low, high = np.concatenate([one.low for one in ranks]), np.concatenate([one.high for one in ranks])
    for flaw in statistics.distribution_flaws(low, high):
        raise failure(flaw.symptom, f"{name}: {flaw.message}", name)
    for flaw in statistics.dependence_flaws(low, high, samples[0].size) if is_independent else ():
        raise failure(flaw.symptom, f"{name}: {flaw.message}", name)
