"""What is known of the results of one call of a catalogue op."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from optest._base.dtypes import NARROW_FLOATS, as_wide, is_float
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of, operand_name, with_arrays
from optest._oracle.budget import Budget
from optest._oracle.defined import defined_gradients
from optest._oracle.expected import Expected
from optest._oracle.objective import Objective
from optest._oracle.oracle import Oracle
from optest._oracle.witness import witness_of
from optest._trace.arithmetic import Precision
from optest.paddle._tensor import Known, Tensor


def of_output(
    oracle: Oracle, inputs: Mapping[str, Tensor], label: str, precision: Precision, kind: Known
) -> np.ndarray | None:
    """None if the spec gives it no value of its own."""
    expected = arrays_of(oracle.expected).get(label)
    if expected is None or oracle.case.spec.canonical:
        return None
    if kind is Known.EXACT:
        return expected.values
    own = _margin(expected, oracle.budget(expected, _arithmetic(oracle, precision, kind)), kind)
    return own + sum(_carried(oracle, source, one.known(kind), expected) for source, one in inputs.items())


def of_gradient(
    objective: Objective, outputs: Mapping[str, np.ndarray], label: str, precision: Precision, kind: Known
) -> np.ndarray | None:
    """None where no value can be had for each element. `outputs` are the backend's own."""
    precision = _arithmetic(objective.oracle, precision, kind)
    defined = defined_gradients(objective, outputs, (operand_name(label),))
    if expected := arrays_of(defined.expected).get(label):
        budget = defined.budget(expected, precision)
    elif (witness := witness_of(objective)).is_confirmed(label):
        expected, budget = witness.expected(label, witness.is_open(label)), witness.budget(label, precision)
    else:
        return None
    if kind is Known.EXACT:
        return expected.values
    # The witness gave a lost output no weight, and the kernel did.
    is_spoilt = objective.any_lost and not objective.case.spec.elementwise
    return np.where(is_spoilt, np.inf, _margin(expected, budget, kind))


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
