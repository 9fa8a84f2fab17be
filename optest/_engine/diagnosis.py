"""From a run's failures to findings, each with a cause that experiments have shown."""

import math
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import Any

import numpy as np

from optest._base.dtypes import in_dtype_order, widen
from optest._base.result import FAULTS, Result
from optest._cases.case import Case
from optest._cases.generated import DECOY_DATA, OWN_DATA, GeneratedCase
from optest._checks import all_checks
from optest._engine.causes.explanation import Explanation, explanations
from optest._engine.causes.points import Calls
from optest._engine.run import Run
from optest._results.findings import Cause, Finding, by_symptom, symptom_of
from optest._results.waivers import PAST_MAX_BUDGET

_MOST_PRINTED = 48  # Input elements of a case that still fits on a screen.
_SECONDS = 120  # For all the findings of a run.
_UNTRIED = {"timeout": "time-outs are not repeated", "error": "the check gave no verdict"}


def diagnose(run: Run, results: Sequence[Result], deadline: float = math.inf) -> list[Finding]:
    """Neither Ctrl-C nor an error in the experiments costs the report."""
    deadline = min(deadline, monotonic() + _SECONDS)
    groups = by_symptom(result for result in results if result.status in FAULTS)
    found = [[Finding(failed)] for failed in groups]
    with suppress(KeyboardInterrupt):
        for position, failed in enumerate(groups):
            try:
                found[position] = _findings(run, failed, results, deadline)
            except Exception as error:  # Experiments call a spec's code with what its author never foresaw.
                found[position] = [Finding(failed, Cause(doubt=f"an experiment raised {error!r}"))]
    return [finding for own in found for finding in own]


def _findings(run: Run, failed: list[Result], results: Iterable[Result], deadline: float) -> list[Finding]:
    backend, op, _, check = failed[0].group
    late = "time ran out; narrow the run with --op" if monotonic() > deadline else None
    if doubt := _UNTRIED.get(failed[0].status, late):
        return [Finding(failed, Cause(doubt=doubt))]
    passed = [r for r in results if r.status == "pass" and (r.backend, r.op, r.check) == (backend, op, check)]
    role = all_checks()[check].role
    domains = [variant.domain(op, role) for variant in run.target(backend).variants(op, role).values()]
    # Other shards' dtypes too, or none of them could tell that the dtype matters.
    dtypes = in_dtype_order({failed[0].dtype, *(unit.dtype for unit in run.units if unit.op == op)})
    calls = Calls(run.catalogue[op], domains, dtypes)
    return [_finding(run, calls, one) for one in explanations(run, calls, failed, passed, deadline)]


def _finding(run: Run, calls: Calls, explanation: Explanation) -> Finding:
    finding = Finding(*explanation[:2])
    planned, smaller = finding.example, None
    example = (explanation.example and _in_full(run, calls, explanation.example)) or planned
    if run.settings.cases:  # Whoever names a case wants its own numbers.
        example, smaller = planned, example.case if example.case != planned.case else None
    note = (planned.message or "").rpartition("\n")[2]
    if note.startswith(PAST_MAX_BUDGET) and note not in (example.message or ""):
        example = replace(example, message=f"{example.message}\nin other cases: {note}")
    case = GeneratedCase(calls.parse(example.case).recipe, example.dtype, run.settings.seed)
    operands = list(_operands(case.load(DECOY_DATA if example.is_of_decoy else OWN_DATA)))
    return replace(finding, chosen=example, operands=operands, smaller=smaller)


def _in_full(run: Run, calls: Calls, experiment: Result) -> Result | None:
    """With the figures that its command prints, which an experiment does not work out."""
    case = GeneratedCase(calls.parse(experiment.case).recipe, experiment.dtype, run.settings.seed)
    result = run.again(experiment, case)
    faults = result.by_fault() if result.status == experiment.status else []
    return next((fault for fault in faults if symptom_of(fault) == symptom_of(experiment)), None)


def _operands(case: Case) -> Iterator[str]:
    fits = sum(array.size for array in case.arrays.values()) <= _MOST_PRINTED
    for label, array in case.arrays.items():
        head = f"{label:<6} {array.dtype}{list(array.shape)}"
        if lengths := getattr(case.inputs.get(label), "lengths", None):
            head += f" in lengths {list(lengths)[:12]}"
        if fits and array.size:
            style: Any = {"float_kind": "{:.6g}".format}
            data = np.array2string(widen(array), 100, separator=", ", formatter=style, prefix=f"{head} = ")
            yield from filter(str.strip, f"{head} = {data}".splitlines())
        else:
            yield head
    if case.attrs:
        yield "attrs  " + shlex.join(f"{name}={value}".replace(" ", "") for name, value in case.attrs.items())
