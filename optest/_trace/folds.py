"""Reductions, scans and scatters: a ufunc's `reduce`, `reduceat`, `at` and `accumulate`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from optest._base.parts import squared, sums_by_place
from optest._trace.array import FUNCTION_RULES, UFUNC_RULES, Role, Trace, Traced, Untraceable, bare
from optest._trace.noise import Exact
from optest._trace.tape import scaled

_IDENTITIES: dict[np.ufunc, float] = {np.add: 0.0, np.multiply: 1.0, np.logaddexp: -np.inf}
EXTREMES: dict[np.ufunc, float] = {
    np.maximum: -np.inf,
    np.fmax: -np.inf,
    np.minimum: np.inf,
    np.fmin: np.inf,
}


class Groups(NamedTuple):
    """Which terms go into which result."""

    fold: Callable[[np.ufunc, np.ndarray], np.ndarray]
    spread: Callable[[np.ndarray], np.ndarray]  # Back to each term, or to what broadcasts against them.
    count: Any
    may_repeat: bool = False


def _along(shape: tuple[int, ...], axes: tuple[int, ...], initial: dict[np.ufunc, Any]) -> Groups:
    def fold(ufunc: np.ufunc, terms: np.ndarray) -> np.ndarray:
        start = {"initial": initial[ufunc]} if ufunc in initial else {}
        return np.asarray(ufunc.reduce(terms, axes, keepdims=True, **start))

    return Groups(fold, lambda results: results, math.prod(shape[axis] for axis in axes))


def _by_place(places: np.ndarray, size: int) -> Groups:
    def fold(ufunc: np.ufunc, terms: np.ndarray) -> np.ndarray:
        if ufunc is np.add:
            return sums_by_place(places, terms, size)
        results = np.full(size, (_IDENTITIES | EXTREMES)[ufunc], terms.dtype)
        ufunc.at(results, places, terms)
        return results

    return Groups(fold, lambda results: results[places], np.bincount(places, minlength=size), True)


def _folded(trace: Trace, ufunc: np.ufunc, operand: Traced, groups: Groups) -> Any:
    if ufunc not in _IDENTITIES and ufunc not in EXTREMES:
        raise Untraceable
    rounding, (fold, spread, count, may_repeat), shape = (
        trace.at(operand.storage.dtypes),
        groups,
        operand.values.shape,
    )
    terms = operand.values if ufunc in EXTREMES else rounding.rounded(operand.values)
    result = fold(ufunc, terms)
    role: Role = "peak" if ufunc in EXTREMES else ""
    if ufunc is np.add:
        role = "exp sum" if operand.role == "exp" else "sum"
    slope = _slope(trace, ufunc, rounding, terms, result, groups) if trace.is_taped([operand]) else None
    if ufunc is np.add and may_repeat:
        result = rounding.summed(
            result, lambda: rounding.squares_of_runs(partial(fold, np.add), terms), count
        )
    elif ufunc is np.add:
        result = rounding.summed(result, lambda: fold(np.add, squared(terms)), count)
    elif ufunc is np.logaddexp:
        result = _log_of_sum(rounding, result, count)
    if role == "exp sum":  # Fused kernels keep its logarithm, in the accumulator's dtype.
        result = trace.at(frozenset()).by_logarithm(result, trace.peak, trace.inner_extent)

    def pull(_: int, cotangent: np.ndarray, back: Exact) -> np.ndarray:
        each = np.broadcast_to(spread(cotangent), shape)
        if ufunc is np.add:
            return each
        return back.rounded(scaled(each, slope))

    return trace.result(np.asarray(result), [operand], None if slope is None else pull, role)


def _slope(trace: Trace, ufunc: np.ufunc, rounding: Exact, terms: Any, result: Any, groups: Groups) -> Any:
    fold, spread, *_ = groups
    if ufunc is np.add:
        return 1.0
    if ufunc is np.logaddexp:
        return np.exp(terms - spread(rounding.rounded(result)))
    if ufunc is np.multiply:
        is_zero = terms == 0
        others = spread(fold(np.multiply, terms + is_zero)) / (terms + is_zero)
        return np.where(spread(fold(np.add, is_zero * 1.0)) == is_zero, others, 0.0)
    wins = (terms == spread(result)) * 1.0
    winners = fold(np.add, wins)
    trace.has_tie |= bool((winners > 1).any())
    return wins / spread(np.maximum(winners, 1))


def _log_of_sum(rounding: Exact, result: Any, count: Any) -> Any:
    """The sum's relative error is an absolute one here. A chain of pairs also rounds each logarithm."""
    return rounding.summed(rounding.shifted(result, 1.0), lambda: np.ones_like(result), count)


def _in_dtype(trace: Trace, array: Any, dtype: Any) -> Traced:
    operand = trace.lift(array)
    return operand if dtype is None else trace.lift(operand.astype(dtype))


def _reduce(
    trace: Trace,
    ufunc: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    keepdims: bool = False,
    where: Any = True,
    **rest: Any,
) -> Any:
    operand = _in_dtype(trace, array, dtype)
    if not operand.is_floating or ufunc in (np.logical_and, np.logical_or):
        return trace.result(
            ufunc.reduce(operand.values, axis, keepdims=keepdims, **bare(rest), where=bare(where)), []
        )
    if rest.keys() - {"initial"}:
        raise Untraceable
    if where is not True:
        operand = trace.lift(np.where(where, operand, (_IDENTITIES | EXTREMES)[ufunc]))
    ndim = operand.values.ndim
    axes = normalize_axis_tuple(range(ndim) if axis is None or not ndim else axis, ndim)
    groups = _along(operand.values.shape, axes, {ufunc: rest["initial"]} if rest else {})
    result = _folded(trace, ufunc, operand, groups)
    return result if keepdims else result.moved(lambda kept: kept.squeeze(axes))


def _reduceat(trace: Trace, ufunc: np.ufunc, array: Any, starts: Any, axis: int = 0) -> Any:
    operand, starts = trace.lift(array), np.asarray(bare(starts))
    if not (operand.is_floating and starts.size):
        return trace.result(ufunc.reduceat(operand.values, starts, axis), [operand])
    if starts[0] or (np.diff(starts) <= 0).any():
        raise Untraceable
    lengths = np.diff(starts, append=operand.values.shape[axis])
    counts = lengths.reshape(-1, *[1] * (operand.values.ndim - 1 - axis % operand.values.ndim))
    groups = Groups(
        lambda own, terms: own.reduceat(terms, starts, axis), lambda r: r.repeat(lengths, axis), counts
    )
    return _folded(trace, ufunc, operand, groups)


def _at(trace: Trace, ufunc: np.ufunc, target: Any, key: Any, source: Any) -> None:
    if not (isinstance(target, Traced) and target.is_floating):
        return ufunc.at(bare(target), bare(key), bare(source, trace.escaped))
    if ufunc is np.subtract:
        ufunc, source = np.add, -source
    own = np.arange(target.size)
    places = own.reshape(target.shape)[bare(key)]
    added = np.broadcast_to(trace.lift(source), np.shape(places))
    terms = trace.lift(np.concatenate([target.reshape(-1), np.ravel(added)]))
    groups = _by_place(np.concatenate([own, np.ravel(places)]), target.size)
    target[...] = _folded(trace, ufunc, terms, groups).reshape(target.shape)


def _bincount(trace: Trace, places: Any, weights: Any = None, minlength: int = 0) -> Any:
    counts = np.bincount(bare(places), minlength=minlength)
    if weights is None:
        return counts
    return _folded(trace, np.add, _in_dtype(trace, weights, float), _by_place(bare(places), len(counts)))


def _accumulate(trace: Trace, ufunc: np.ufunc, array: Any, axis: int = 0, dtype: Any = None) -> Any:
    operand = _in_dtype(trace, array, dtype)
    if not operand.is_floating:
        return trace.result(ufunc.accumulate(operand.values, axis), [operand])
    axis = normalize_axis_index(axis, operand.values.ndim)
    counts = np.arange(1, operand.values.shape[axis] + 1).reshape(-1, *[1] * (operand.values.ndim - 1 - axis))
    if ufunc in EXTREMES:
        trace.has_tie = True
        leads = (operand.values == ufunc.accumulate(operand.values, axis)) | np.isnan(operand.values)
        return np.take_along_axis(operand, np.maximum.accumulate(leads * (counts - 1), axis), axis)
    if ufunc not in _IDENTITIES:
        raise Untraceable
    rounding = trace.at(operand.storage.dtypes)
    terms = rounding.kept(operand.values)
    result = ufunc.accumulate(terms, axis)
    if ufunc is np.add:
        result = _scanned(rounding, result, lambda: np.cumsum(squared(terms), axis), counts)
    elif ufunc is np.logaddexp:
        result = rounding.rounded(_log_of_sum(rounding, result, counts), _levels(counts))
    if not trace.is_taped([operand]):
        return trace.result(result, [operand])
    scan = _Scan(terms, rounding.kept(result), axis, counts)
    pull = {"add": scan.of_sums, "multiply": scan.of_products, "logaddexp": scan.of_log_sums}[ufunc.__name__]
    return trace.result(result, [operand], lambda _, cotangent, back: pull(cotangent, back))


def _levels(counts: np.ndarray) -> np.ndarray:
    """A parallel scan stores its partial results at each level of a tree. Their error, in roundings."""
    return np.sqrt(np.log2(2 * counts))


def _scanned(
    rounding: Exact, totals: np.ndarray, squares: Callable[[], np.ndarray], counts: np.ndarray
) -> Any:
    if not rounding.is_noisy:
        return totals
    of_terms = squares()
    size = np.nan_to_num(np.sqrt(of_terms + squared(totals)), posinf=0)
    return rounding.shifted(rounding.summed(totals, lambda: of_terms, counts), _levels(counts) * size / 2)


class _Scan(NamedTuple):
    """The gradients of scans, each of which is a scan from the other end."""

    terms: np.ndarray
    result: np.ndarray
    axis: int
    counts: np.ndarray

    def _backwards(self, ufunc: np.ufunc, values: np.ndarray) -> np.ndarray:
        return np.flip(ufunc.accumulate(np.flip(values, self.axis), self.axis), self.axis)

    def of_sums(self, cotangent: np.ndarray, back: Exact) -> np.ndarray:
        totals = self._backwards(np.add, back.rounded(cotangent))
        return _scanned(back, totals, lambda: self._backwards(np.add, squared(cotangent)), self.counts[::-1])

    def of_products(self, cotangent: np.ndarray, back: Exact) -> np.ndarray:
        is_zero = self.terms == 0
        is_first_zero = is_zero & (is_zero.cumsum(self.axis) == 1)
        slopes = self.of_sums(cotangent * self.result, back) / (self.terms + is_zero)
        if is_zero.any():
            bridged = self.of_sums(cotangent * np.cumprod(self.terms + is_first_zero, self.axis), back)
            slopes = np.where(is_first_zero, bridged, slopes)
        return back.rounded(slopes)

    def of_log_sums(self, cotangent: np.ndarray, back: Exact) -> np.ndarray:
        def of_one_sign(part: np.ndarray) -> np.ndarray:
            later = _log_of_sum(
                back, self._backwards(np.logaddexp, np.log(part) - self.result), self.counts[::-1]
            )
            last = self.result.take([-1], self.axis)  # Sums with rounded logarithms all round one way.
            return np.exp(self.terms + back.rounded(later) + (back.rounded(last) - last))

        return of_one_sign(np.maximum(cotangent, 0)) - of_one_sign(np.maximum(-cotangent, 0))


UFUNC_RULES.update({"reduce": _reduce, "reduceat": _reduceat, "at": _at, "accumulate": _accumulate})
FUNCTION_RULES[np.bincount] = _bincount
