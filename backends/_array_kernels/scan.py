"""CuPy scans only sums and products. Other scans here double their reach in each of log2(n) passes."""

from collections.abc import Iterator

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import products_before, total_dtype
from optest.backends._families import Family
from optest.backends._rules import Plan, computable, inexact, normal_axis, ordered, rule
from optest.backends._types import Array, Gradients

kernels = Family()


@rule("cumsum", "cumprod")
def scan_rule(x: Array, *, axis: int) -> Plan:
    computable(x=x)
    return {"axis": normal_axis(axis, x.ndim)}


@kernels.op("cumsum", unordered=True)
def cumsum(xp: Namespace, x: Array, *, axis: int) -> Array:
    return xp.cumsum(x, axis, total_dtype(xp, x))


@kernels.grad("cumsum", unordered=True)
def cumsum_grad(xp: Namespace, dout: Array, x: Array, *, axis: int) -> Gradients:
    return {"x": xp.flip(xp.cumsum(xp.flip(dout, axis), axis), axis)}


@kernels.op("cumprod", unordered=True)
def cumprod(xp: Namespace, x: Array, *, axis: int) -> Array:
    return xp.cumprod(x, axis, total_dtype(xp, x))


@kernels.grad("cumprod", unordered=True)
def cumprod_grad(xp: Namespace, dout: Array, x: Array, *, axis: int) -> Gradients:
    rows = x.swapaxes(axis, -1)
    before = products_before(xp, rows)
    after = _carried_back(dout.swapaxes(axis, -1), rows[..., 1:])
    return {"x": xp.where(before == 0, 0, before * after).swapaxes(axis, -1)}


@rule("cummax")
def cummax_rule(x: Array, *, axis: int) -> Plan:
    ordered(x=x)
    return scan_rule(x, axis=axis)


@kernels.op("cummax")
def cummax(xp: Namespace, x: Array, *, axis: int) -> tuple[Array, Array]:
    values = x.swapaxes(axis, -1).copy()
    places = xp.broadcast_to(xp.arange(values.shape[-1], dtype=xp.int64), values.shape).copy()
    for step in _reaches(values):
        earlier = values[..., :-step]
        stands = (earlier >= values[..., step:]) | (earlier != earlier)
        for kept in (values, places):
            kept[..., step:] = xp.where(stands, kept[..., :-step], kept[..., step:])
    return values.swapaxes(axis, -1), places.swapaxes(axis, -1)


@kernels.grad("cummax")
def cummax_grad(
    xp: Namespace, dout: Array, x: Array, *, axis: int, outputs: tuple[Array, Array]
) -> Gradients:
    places = outputs[1].swapaxes(axis, -1)
    is_unchanged = (places[..., 1:] == places[..., :-1]).astype(x.dtype)
    of_runs = _carried_back(dout.swapaxes(axis, -1), is_unchanged)
    return {"x": xp.where(places == xp.arange(places.shape[-1]), of_runs, 0).swapaxes(axis, -1)}


@rule("logcumsumexp")
def logcumsumexp_rule(x: Array, *, axis: int) -> Plan:
    inexact(x=x)
    return scan_rule(x, axis=axis)


@kernels.op("logcumsumexp")
def logcumsumexp(xp: Namespace, x: Array, *, axis: int) -> Array:
    peaks, sums, _ = _running_sums(xp, x.swapaxes(axis, -1))
    return (peaks + xp.log(sums)).swapaxes(axis, -1)


@kernels.grad("logcumsumexp")
def logcumsumexp_grad(xp: Namespace, dout: Array, x: Array, *, axis: int) -> Gradients:
    rows = x.swapaxes(axis, -1)
    peaks, sums, rescalings = _running_sums(xp, rows)
    later = _carried_back(dout.swapaxes(axis, -1) / sums, rescalings)
    return {"x": (_ratio(xp, rows, peaks) * later).swapaxes(axis, -1)}


def _running_sums(xp: Namespace, rows: Array) -> tuple[Array, Array, Array]:
    """The running maximum, the running sum of exp(x - that maximum), and each step's rescaling of the sum."""
    peaks = rows.real.copy()
    for step in _reaches(rows):
        peaks[..., step:] = xp.maximum(peaks[..., step:], peaks[..., :-step])
    rescalings = _ratio(xp, peaks[..., :-1], peaks[..., 1:])
    return peaks, _carried(_ratio(xp, rows, peaks), rescalings), rescalings


def _ratio(xp: Namespace, low: Array, high: Array) -> Array:
    """exp(low) / exp(high), which is 1 for equal infinities."""
    return xp.exp(xp.where(low == high, 0, low - high))


def _carried(terms: Array, links: Array) -> Array:
    """Solve s[i] = terms[i] + links[i - 1] * s[i - 1] along the last axis."""
    sums = terms.copy()
    for step in _reaches(terms):
        sums[..., step:] += links * sums[..., :-step]
        links = links[..., step:] * links[..., :-step]
    return sums


def _carried_back(terms: Array, links: Array) -> Array:
    """Solve s[i] = terms[i] + links[i] * s[i + 1] along the last axis."""
    return _carried(terms[..., ::-1], links[..., ::-1])[..., ::-1]


def _reaches(rows: Array) -> Iterator[int]:
    return (2**power for power in range(max(rows.shape[-1] - 1, 0).bit_length()))
