from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import log_softmax, sigmoid, softmax, softplus
from optest.backends._families import Family
from optest.backends._rules import floating, has_rank, has_shape, in_range, index_dtype, one_of, require, rule
from optest.backends._types import Array, Gradients

kernels = Family()

_REDUCTIONS = ("none", "mean", "sum")


def _reduced(losses: Array, count: Array, reduction: str) -> Array:
    if reduction == "none":
        return losses
    return losses.sum() / count if reduction == "mean" else losses.sum()


@rule("cross_entropy")
def cross_entropy_rule(
    logits: Array, target: Array, weight: Array, *, ignore_index: int, label_smoothing: float, reduction: str
) -> None:
    floating(logits=logits, weight=weight)
    index_dtype(target=target)
    has_rank(2, logits=logits)
    rows, classes = logits.shape
    has_shape([rows], target=target)
    has_shape([classes], weight=weight)
    one_of("reduction", reduction, *_REDUCTIONS)
    require(0 <= label_smoothing <= 1, f"label_smoothing {label_smoothing} is outside [0, 1]")
    in_range("target", target[target != ignore_index], 0, classes)


@kernels.op("cross_entropy")
def cross_entropy(
    xp: Namespace,
    logits: Array,
    target: Array,
    weight: Array,
    *,
    ignore_index: int,
    label_smoothing: float,
    reduction: str,
) -> Array:
    rows, classes, weight = _counted(xp, logits, target, weight, ignore_index)
    log_chances = log_softmax(xp, logits, 1)
    losses = xp.zeros(target.size, logits.dtype)
    losses[rows] = -(1 - label_smoothing) * weight[classes] * log_chances[rows, classes]
    if label_smoothing:
        losses[rows] -= (log_chances * weight).sum(1)[rows] * label_smoothing / weight.size
    return _reduced(losses, weight[classes].sum(), reduction)


@kernels.grad("cross_entropy")
def cross_entropy_grad(
    xp: Namespace,
    dout: Array,
    logits: Array,
    target: Array,
    weight: Array,
    *,
    ignore_index: int,
    label_smoothing: float,
    reduction: str,
) -> Gradients:
    rows, classes, weight = _counted(xp, logits, target, weight, ignore_index)
    g = xp.broadcast_to(dout / weight[classes].sum() if reduction == "mean" else dout, target.shape)
    sharp = xp.zeros(target.size, logits.dtype)
    sharp[rows] = (1 - label_smoothing) * weight[classes]
    smooth = weight * label_smoothing / weight.size
    dlogits = softmax(xp, logits, (1,))
    dlogits *= (sharp + smooth.sum())[:, None]
    if label_smoothing:
        dlogits -= smooth
    dlogits[rows, classes] -= sharp[rows]
    dlogits *= g[:, None]
    dlogits[target == ignore_index] = 0
    return {"logits": dlogits}


def _counted(
    xp: Namespace, logits: Array, target: Array, weight: Array, ignore_index: int
) -> tuple[Array, ...]:
    """The rows that are not ignored, their classes, and every class's weight."""
    rows = xp.flatnonzero(target != ignore_index)
    return rows, target[rows], xp.ones(logits.shape[1], logits.dtype) if weight is None else weight


@rule("binary_cross_entropy_with_logits")
def binary_cross_entropy_rule(logits: Array, target: Array, *, reduction: str) -> None:
    floating(logits=logits, target=target)
    has_shape(logits.shape, target=target)
    one_of("reduction", reduction, *_REDUCTIONS)


@kernels.op("binary_cross_entropy_with_logits")
def binary_cross_entropy(xp: Namespace, logits: Array, target: Array, *, reduction: str) -> Array:
    losses = softplus(xp, -xp.abs(logits)) + logits * xp.where(logits > 0, 1 - target, -target)
    return _reduced(losses, logits.size, reduction)


@kernels.grad("binary_cross_entropy_with_logits")
def binary_cross_entropy_grad(
    xp: Namespace, dout: Array, logits: Array, target: Array, *, reduction: str
) -> Gradients:
    g = dout / logits.size if reduction == "mean" else dout
    slope = (1 - target) * sigmoid(xp, logits) - target * sigmoid(xp, -logits)
    return {"logits": g * slope}
