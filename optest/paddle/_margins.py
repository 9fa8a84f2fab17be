"""What is known of the results of one call of a catalogue op."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from optest._base.dtypes import NARROW_FLOATS, as_wide, float_of, is_float, widen
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of, operand_name, with_arrays
from optest._oracle.budget import Budget
from optest._oracle.defined import defined_gradients
from optest._oracle.expected import Expected
from optest._oracle.objective import Objective
from optest._oracle.oracle import Oracle
from optest._oracle.witness import Witness, witness_of
from optest._trace.arithmetic import SAFETY, Precision
from optest.paddle._tensor import Known, Tensor

_SAMPLES = 4
_ROUGH = 0.005  # Paddle's max_relative_error.


@np.errstate(all="ignore")
def of_output(
    oracle: Oracle,
    inputs: Mapping[str, Tensor],
    label: str,
    got: np.ndarray,
    precision: Precision,
    kind: Known,
) -> np.ndarray:
    """`got` has passed its check. Where the spec gives no value, any other is as good."""
    expected = arrays_of(oracle.expected).get(label)
    if expected is None or oracle.case.spec.canonical:
        return widen(got) if kind is Known.EXACT else np.full(got.shape, np.inf)
    if kind is Known.EXACT:
        return expected.values
    own = _margin(expected, oracle.budget(expected, _arithmetic(oracle, precision, kind)), kind)
    carried = (_carried(oracle, source, one.known(kind), expected) for source, one in inputs.items())
    return np.asarray(own + sum(carried))


@np.errstate(all="ignore")
def of_gradient(
    objective: Objective,
    cotangents: Mapping[str, Tensor],
    outputs: Mapping[str, np.ndarray],
    label: str,
    got: np.ndarray,
    precision: Precision,
    kind: Known,
) -> np.ndarray:
    """`outputs` and `got` are the backend's own."""
    precision = _arithmetic(objective.oracle, precision, kind)
    defined = defined_gradients(objective, outputs, (operand_name(label),))
    if expected := arrays_of(defined.expected).get(label):
        budget = defined.budget(expected, precision)
    elif (witness := witness_of(objective)).is_confirmed(label):
        expected, budget = witness.expected(label, witness.is_open(label)), witness.budget(label, precision)
    else:  # Differences have passed this kernel, but give no value for each element.
        share = max(_ROUGH, SAFETY * float_of(objective.case.arrays[label].dtype).unit)
        largest = np.nan_to_num(np.abs(got), posinf=0).max(initial=0)
        return got if kind is Known.EXACT else np.full(got.shape, share * largest)
    if kind is Known.EXACT:
        return expected.values
    # The witness gave a lost output no weight, and the kernel did.
    is_spoilt = objective.any_lost and not objective.case.spec.elementwise
    carried = _carried_back(objective, [one.known(kind) for one in cotangents.values()], label)
    return np.where(is_spoilt, np.inf, _margin(expected, budget, kind) + carried)


def _arithmetic(oracle: Oracle, precision: Precision, kind: Known) -> Precision:
    """NumPy adds up in the array's own dtype."""
    dtype = oracle.case.dtype
    is_narrow = kind is Known.LEEWAY and dtype in NARROW_FLOATS
    return precision._replace(accumulate=((dtype, dtype),)) if is_narrow else precision


def _margin(expected: Expected, budget: Budget | None, kind: Known) -> np.ndarray:
    margin = np.zeros(expected.shape)
    if budget:
        margin = budget.stage(2).allowed / 2 if kind is Known.SURE else budget.whole()
    return np.where(expected.is_open, np.inf, np.nan_to_num(margin, posinf=0))


def _carried(oracle: Oracle, source: str, margin: np.ndarray, expected: Expected) -> np.ndarray:
    """How far an output moves as one input moves through its own margin."""
    change, point = np.zeros(expected.shape), arrays_of(oracle.inputs)
    if (is_open := np.isinf(margin)).any():
        return change + np.where(is_open if oracle.case.spec.elementwise else True, np.inf, 0)
    if not (is_float(point[source].dtype) and margin.any()):
        return change
    step = margin * oracle.case.rng(f"margin {source}").choice((-1, 1), margin.shape)
    for moved in (point[source] + step, point[source] - step):
        operands = with_arrays(oracle.inputs, (point | {source: np.asarray(moved)}).values())
        with suppress(SpecFault):  # The step left the op's domain.
            values = oracle.reference.at(operands, oracle.case.attrs)[expected.label]
            if values.shape == expected.shape:
                change = np.fmax(change, np.abs(as_wide(values) - as_wide(expected.values)))
    return change


def _carried_back(objective: Objective, margins: list[np.ndarray], label: str) -> Any:
    """How far a gradient moves as the cotangents, of which it is a linear function, move through theirs."""
    rng, change = objective.case.rng("cotangent margins"), 0.0
    for _ in range(_SAMPLES * any(map(np.any, margins))):
        moves = with_arrays(objective.cotangents, (one * rng.choice((-1, 1), one.shape) for one in margins))
        moved = Witness(Objective(objective.oracle, moves)).clean.get(label, 0.0)
        change = np.maximum(change, np.nan_to_num(np.abs(moved), nan=np.inf, posinf=np.inf))
    return change
