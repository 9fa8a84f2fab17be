"""Holding a tensor against what was due: its form first, then its values."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from optest._base.dtypes import is_complex, is_float, is_integer
from optest._base.operands import Ragged, arrays_of, operand_name
from optest._base.result import Outcome, failure
from optest._checks._advice import passes_sharply, with_advice
from optest._checks._mismatch import wrong_values
from optest._checks._outcomes import caught
from optest._oracle.budget import Budget
from optest._oracle.decisions import is_decided_in_floats, within_rounding
from optest._oracle.expected import Expected
from optest._oracle.oracle import Oracle
from optest._oracle.reference import form_of
from optest._trace.arithmetic import Precision


def check_form(title: str, name: str, got: Any, due: Any, dtype_too: bool = True) -> None:
    """`due` holds anything with a shape and a dtype."""
    if form_of(got) != form_of(due):
        raise failure("form", f"{title} must be {form_of(due)}, not {form_of(got)}", name)
    if isinstance(due, list):
        for position, pair in enumerate(zip(got, due, strict=True)):
            check_form(f"{title}[{position}]", name, *pair, dtype_too)
    elif isinstance(due, Ragged):
        if got.lengths != due.lengths:
            lengths = (np.array2string(np.array(r.lengths), separator=", ", threshold=20) for r in (got, due))
            raise failure("lengths", "{} has the lengths {}, wanted {}".format(title, *lengths), name)
        check_form(title, name, got.data, due.data, dtype_too)
    elif not isinstance(got, np.ndarray):
        raise failure("form", f"{title} must be a plain array, not a {type(got).__name__}", name)
    elif got.shape != due.shape:
        raise failure("shape", f"{title} has the shape {list(got.shape)}, wanted {list(due.shape)}", name)
    elif dtype_too and got.dtype != due.dtype:
        raise failure("dtype", f"{title} has the dtype {got.dtype}, wanted {due.dtype}", name)


def has_values(got: Any, due: Any) -> bool:
    """Whether it can be compared element by element, whatever its dtype."""
    if caught(check_form, "", "", got, due, False):
        return False
    pairs = zip(arrays_of({"": got}).values(), arrays_of({"": due}).values(), strict=True)
    return all(_is_number(one.dtype) and is_complex(one.dtype) == is_complex(own.dtype) for one, own in pairs)


def _is_number(dtype: np.dtype) -> bool:
    return dtype.kind in "biuf" or is_float(dtype) or is_integer(dtype)


def check_values(
    oracle: Oracle,
    got: Mapping[str, Any],
    expected: Mapping[str, Any],
    precision: Precision,
    budget_of: Callable[[Expected, Precision], Budget | None],
    title: str = "{}",
) -> list[Outcome]:
    """One for each array, unless none of them can show anything."""
    tensors, outcomes = arrays_of(expected), []
    why_blind: list[str | None] = []
    for label, array in arrays_of(got).items():
        tensor = tensors[label]
        budget = budget_of(tensor, precision)
        name = operand_name(label).partition(" ")[0]
        if budget is None and is_decided_in_floats(oracle.case.spec, name):
            tensor = within_rounding(tensor, array, oracle.spread, precision)
        if tensor.is_met_exactly(array, budget):
            outcomes.append(Outcome("pass", tensor=name, budget_used=0.0))
            why_blind.append(None)
        elif (comparison := tensor.compare(array, budget)).worst > 1:
            outcome = wrong_values(title.format(label), name, comparison, tensor.shape, tensor.dtype)
            passes = partial(_passes, tensor, array, budget_of)
            outcomes.append(with_advice(outcome, oracle.case, precision, passes))
            why_blind.append(None)
        else:
            outcomes.append(Outcome("pass", tensor=name, budget_used=comparison.worst))
            why_blind.append(tensor.why_blind(comparison, budget))
    if why_blind and all(why_blind) and not (oracle.case.spec.law or oracle.case.spec.properties):
        return [Outcome("inconclusive", message=why_blind[0])]
    return outcomes


def _passes(
    tensor: Expected,
    got: np.ndarray,
    budget_of: Callable[[Expected, Precision], Budget | None],
    precision: Precision,
) -> bool:
    return passes_sharply(tensor, got, budget_of(tensor, precision))
