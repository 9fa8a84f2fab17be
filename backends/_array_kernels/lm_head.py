"""What a language model does with the logits of its vocabulary."""

from collections.abc import Iterator

from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import peak, sigmoid_slope, softmax
from optest.backends._families import Family
from optest.backends._rules import floating, has_rank, has_shape, in_range, index_dtype, one_of, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()

_LOGITS_AT_ONCE = 1 << 24


@rule("linear_cross_entropy")
def linear_cross_entropy_rule(
    x: Array,
    weight: Array,
    target: Array,
    bias: Array,
    *,
    ignore_index: int,
    label_smoothing: float,
    softcap: float | None,
    reduction: str,
) -> None:
    floating(x=x, weight=weight, bias=bias)
    index_dtype(target=target)
    has_rank(2, x=x, weight=weight)
    require(x.shape[1] == weight.shape[1], f"x is {x.shape}, but weight is [classes, width] = {weight.shape}")
    require(len(weight) > 0, "there must be a class")
    has_shape(x.shape[:1], target=target)
    has_shape(weight.shape[:1], bias=bias)
    one_of("reduction", reduction, "none", "mean", "sum")
    require(0 <= label_smoothing <= 1, f"label_smoothing {label_smoothing} is outside [0, 1]")
    require(softcap is None or softcap > 0, f"softcap must be positive, not {softcap}")
    in_range("target", target[target != ignore_index], 0, len(weight))


def _chunks(x: Array, weight: Array, bias: Array, kept: Array) -> Iterator[tuple[Array, Array]]:
    """Some of the kept rows and their logits, so that those of all are never in memory together."""
    step = max(_LOGITS_AT_ONCE // len(weight), 1)
    for start in range(0, len(kept), step):
        rows = kept[start : start + step]
        logits = x[rows] @ weight.T
        yield rows, logits if bias is None else logits + bias


def _capped(xp: Namespace, logits: Array, softcap: float | None) -> Array:
    return logits if softcap is None else softcap * xp.tanh(logits / softcap)


@kernels.op("linear_cross_entropy")
def linear_cross_entropy(
    xp: Namespace,
    x: Array,
    weight: Array,
    target: Array,
    bias: Array,
    *,
    ignore_index: int,
    label_smoothing: float,
    softcap: float | None,
    reduction: str,
) -> Array:
    kept, losses = xp.flatnonzero(target != ignore_index), xp.zeros(len(x), x.dtype)
    for rows, logits in _chunks(x, weight, bias, kept):
        gaps = _capped(xp, logits, softcap)
        gaps -= peak(gaps, (1,))
        wanted = gaps[xp.arange(len(rows)), target[rows]]
        if label_smoothing:
            wanted = (1 - label_smoothing) * wanted + label_smoothing * gaps.mean(1)
        losses[rows] = xp.log(xp.exp(gaps).sum(1)) - wanted
    if reduction == "none":
        return losses
    return losses.sum() / len(kept) if reduction == "mean" else losses.sum()


@kernels.grad("linear_cross_entropy")
def linear_cross_entropy_grad(
    xp: Namespace,
    dout: Array,
    x: Array,
    weight: Array,
    target: Array,
    bias: Array,
    *,
    ignore_index: int,
    label_smoothing: float,
    softcap: float | None,
    reduction: str,
) -> Gradients:
    kept = xp.flatnonzero(target != ignore_index)
    g = xp.broadcast_to(dout / len(kept) if reduction == "mean" else dout, target.shape)
    dx, dweight, dbias = (xp.zeros(shape, x.dtype) for shape in (x.shape, weight.shape, len(weight)))
    for rows, logits in _chunks(x, weight, bias, kept):
        dlogits = softmax(xp, _capped(xp, logits, softcap), (1,))
        dlogits -= label_smoothing / len(weight)
        dlogits[xp.arange(len(rows)), target[rows]] -= 1 - label_smoothing
        dlogits *= g[rows][:, None]
        if softcap is not None:  # 1 - tanh² would cancel.
            dlogits *= 4 * sigmoid_slope(xp, logits * (2 / softcap))
        dx[rows] = dlogits @ weight
        dweight += dlogits.T @ x[rows]
        dbias += dlogits.sum(0)
    return {"x": dx, "weight": dweight, "bias": dbias}


@rule("top_p_filter")
def top_p_filter_rule(logits: Array, *, p: float) -> None:
    floating(logits=logits)
    has_rank(2, logits=logits)
    require(0 <= p <= 1, f"p = {p} is outside [0, 1]")


@kernels.op("top_p_filter", unordered=True)
def top_p_filter(xp: Namespace, logits: Array, *, p: float) -> Array:
    """Adds up the tail, from its least token. All that tie with the last token needed stay."""
    if p == 1 or not logits.size:
        return logits.copy()
    ascending = xp.sort(logits, 1)
    tails = xp.cumsum(xp.exp(ascending - ascending[:, -1:]), 1, xp.float64)
    dropped = (tails[:, :-1] <= (1 - p) * tails[:, -1:]).sum(1, keepdims=True)
    return xp.where(logits < xp.take_along_axis(ascending, dropped, 1), -xp.inf, logits)
