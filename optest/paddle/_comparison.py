"""Holding arrays against what is known to be right, and against what a test itself expects."""

from collections.abc import Callable
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide, float_of, is_float
from optest._checks._mismatch import wrong_values
from optest._oracle.expected import Comparison
from optest._trace.arithmetic import share_of_budget
from optest.paddle._tensor import Known, Tensor

__tracebackhide__ = True
Tolerance = Callable[[np.ndarray, np.dtype], np.ndarray]  # What is allowed, from the size of what is due.
_USUAL = 1e-5  # Paddle's rtol. A test's own values need never have been any better, in float64 too.
# Paddle's atol and rtol for a half type, where a test states only the other.
_HALF_DEFAULTS = {"float16": (1e-3, 1e-3), "bfloat16": (1e-2, 1e-2)}


def output_tolerance(atol: float | None, rtol: float | None, usual_atol: float) -> Tolerance | None:
    def allowed(size: np.ndarray, dtype: np.dtype) -> np.ndarray:
        absolute, relative = _HALF_DEFAULTS.get(dtype.name, (usual_atol, _USUAL))
        return (absolute if atol is None else atol) + (relative if rtol is None else rtol) * size

    return None if atol is None and rtol is None else allowed


def gradient_tolerance(max_relative_error: float) -> Tolerance:
    def allowed(size: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """As in Paddle, it is an absolute error for small elements."""
        if dtype.name in ("float64", "complex128"):
            return max_relative_error * np.maximum(size, 1e-6)
        return max_relative_error * np.where(size < (1e-2 if dtype.name == "bfloat16" else 1e-3), 1, size)

    return allowed


def in_shape_of(due: Tensor, title: str, array: np.ndarray) -> np.ndarray:
    """Older tests give a scalar the shape [1]."""
    if array.shape != due.shape and {array.shape, due.shape} != {(), (1,)}:
        raise AssertionError(f"{title} has the shape {list(array.shape)}, wanted {list(due.shape)}")
    return array.reshape(due.shape)


def hold_to_budget(title: str, got: np.ndarray, due: Tensor, dtype: np.dtype) -> None:
    """For a result that no check has judged."""
    exact = due.known(Known.EXACT)
    rounding = float_of(dtype).unit * _finite_sizes(exact) if is_float(dtype) else 0
    is_close = _compare(got, exact, rounding, dtype).worst <= 1
    if not (is_close or _compare(got, exact, due.known(Known.SURE), dtype).worst <= 1):
        _raise_if_wrong(title, _compare(got, exact, due.known(Known.BUDGET), dtype), due, dtype)


@np.errstate(all="ignore")
def hold_own_value(title: str, own: np.ndarray, due: Tensor, dtype: np.dtype) -> None:
    """A value that the test states must be a right answer too."""
    exact = due.known(Known.EXACT)
    if own.dtype == np.float16:  # Its sums and squares soon overflow.
        own = np.where(np.isfinite(own), own, exact.astype(own.dtype))
    # A formula as plain as exp(x) - 1 errs in proportion to its largest results.
    unit = max(float_of(one).unit for one in (dtype, own.dtype) if is_float(one)) if is_float(dtype) else 0
    rounding = unit and max(2 * unit, _USUAL) * _finite_sizes(exact).max(initial=0)
    if _compare(own, exact, rounding, dtype).worst > 1:
        _raise_if_wrong(title, _compare(own, exact, due.known(Known.LEEWAY) + rounding, dtype), due, dtype)


def hold_to_tolerance(
    title: str, got: np.ndarray, own: np.ndarray | None, due: Tensor, dtype: np.dtype, tolerance: Tolerance
) -> None:
    """Against the test's own value, if any. In a half type the exact one will do: Paddle uses float32's."""
    wanted = due.known(Known.EXACT) if own is None else own
    first = _compare(got, wanted, tolerance(np.abs(as_wide(wanted)), dtype), dtype)
    if dtype.name in _HALF_DEFAULTS:  # Such a test often inherits a tolerance that not even rounding meets.
        size = np.abs(exact := due.known(Known.EXACT))
        allowed = np.maximum(tolerance(size, dtype), float_of(dtype).unit * size)
        first.share = np.minimum(first.share, _compare(got, exact, allowed, dtype).share)
    if first.worst > 1:
        _raise_if_wrong(f"{title}, by the tolerance that the test states,", first, due, dtype)


def _finite_sizes(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.abs(values), posinf=0)


@np.errstate(all="ignore")
def _compare(got: np.ndarray, wanted: np.ndarray, allowed: Any, dtype: np.dtype) -> Comparison:
    if is_float(dtype):
        got, wanted = as_wide(got), as_wide(wanted)
        return Comparison(
            got, wanted, allowed, share_of_budget(got, wanted, allowed, float_of(dtype).largest)
        )
    is_near = (np.abs(as_wide(got) - as_wide(wanted)) <= allowed) & (np.asarray(allowed) > 0)
    return Comparison(got, wanted, allowed, np.where((got == wanted) | is_near, 0.0, np.inf))


@np.errstate(all="ignore")
def _raise_if_wrong(title: str, comparison: Comparison, due: Tensor, dtype: np.dtype) -> None:
    comparison.share = np.where(np.isinf(due.known(Known.BUDGET)), 0.0, comparison.share)
    if comparison.worst > 1:
        outcome = wrong_values(title, "", comparison, due.shape, dtype)
        raise AssertionError("\n".join(filter(None, [outcome.message, outcome.pattern])))
