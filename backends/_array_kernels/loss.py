from optest.backends._array_kernels import Namespace
from optest.backends._array_kernels._support.formulas import log_softmax, sigmoid, softmax, softplus
from optest.backends._array_kernels._support.losses import REDUCTIONS, reduced, reduced_adjoint
from optest.backends._families import Family
from optest.backends._precision import widen
from optest.backends._rules import (
    Plan,
    broadcasts_to,
    floating,
    has_rank,
    has_shape,
    in_range,
    index_dtype,
    one_of,
    require,
    rule,
)
from optest.backends._types import Array, Gradients

kernels = Family()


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
    one_of("reduction", reduction, *REDUCTIONS)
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
    return reduced(losses, weight[classes].sum(), reduction)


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
    one_of("reduction", reduction, *REDUCTIONS)


@kernels.op("binary_cross_entropy_with_logits")
def binary_cross_entropy(xp: Namespace, logits: Array, target: Array, *, reduction: str) -> Array:
    losses = softplus(xp, -xp.abs(logits)) + logits * xp.where(logits > 0, 1 - target, -target)
    return reduced(losses, logits.size, reduction)


@kernels.grad("binary_cross_entropy_with_logits")
def binary_cross_entropy_grad(
    xp: Namespace, dout: Array, logits: Array, target: Array, *, reduction: str
) -> Gradients:
    g = dout / logits.size if reduction == "mean" else dout
    slope = (1 - target) * sigmoid(xp, logits) - target * sigmoid(xp, -logits)
    return {"logits": g * slope}


@rule("binary_cross_entropy")
def probabilities_rule(x: Array, target: Array, weight: Array, *, reduction: str) -> None:
    floating(x=x, target=target, weight=weight)
    has_shape(x.shape, target=target)
    if weight is not None:
        broadcasts_to(x.shape, weight=weight)
    one_of("reduction", reduction, *REDUCTIONS)
    require(not ((widen(x) < 0) | (widen(x) > 1)).any(), "x must hold probabilities, from 0 to 1")


@kernels.op("binary_cross_entropy")
def of_probabilities(xp: Namespace, x: Array, target: Array, weight: Array, *, reduction: str) -> Array:
    if_true, if_false = xp.minimum(-xp.log(x), 100), xp.minimum(-xp.log1p(-x), 100)
    losses = target * if_true + (1 - target) * if_false
    return reduced(losses if weight is None else losses * weight, x.size, reduction)


@kernels.grad("binary_cross_entropy")
def of_probabilities_grad(
    xp: Namespace, dout: Array, x: Array, target: Array, weight: Array, *, reduction: str
) -> Gradients:
    dx = reduced_adjoint(dout, x.size, reduction) * (x - target) / xp.maximum(x * (1 - x), 1e-12)
    return {"x": dx if weight is None else dx * weight}


@rule("nll_loss")
def nll_rule(x: Array, target: Array, weight: Array, *, ignore_index: int, reduction: str) -> None:
    floating(x=x, weight=weight)
    index_dtype(target=target)
    require(x.ndim >= 2, f"x must be [batch, classes, ...], not {x.shape}")
    has_shape([x.shape[0], *x.shape[2:]], target=target)
    has_shape(x.shape[1:2], weight=weight)
    one_of("reduction", reduction, *REDUCTIONS)
    in_range("target", target[target != ignore_index], 0, x.shape[1])


@kernels.op("nll_loss")
def nll_loss(
    xp: Namespace, x: Array, target: Array, weight: Array, *, ignore_index: int, reduction: str
) -> Array:
    places, picks, weights = _picked(xp, x, target, weight, ignore_index)
    losses = xp.zeros(target.shape, x.dtype)
    losses[places] = -weights * x[picks]
    return reduced(losses, weights.sum(), reduction)


@kernels.grad("nll_loss")
def nll_loss_grad(
    xp: Namespace, dout: Array, x: Array, target: Array, weight: Array, *, ignore_index: int, reduction: str
) -> Gradients:
    places, picks, weights = _picked(xp, x, target, weight, ignore_index)
    dx = xp.zeros(x.shape, x.dtype)
    dx[picks] = (
        -weights * xp.broadcast_to(reduced_adjoint(dout, weights.sum(), reduction), target.shape)[places]
    )
    return {"x": dx}


def _picked(xp: Namespace, x: Array, target: Array, weight: Array, ignore_index: int) -> tuple[Array, ...]:
    """Where the targets that are kept lie, the elements of x that they name, and their weights."""
    places = xp.nonzero(target != ignore_index)
    classes = target[places]
    weights = xp.ones(classes.size, x.dtype) if weight is None else weight[classes]
    return places, (places[0], classes, *places[1:]), weights


@rule("kl_div")
def kl_div_rule(x: Array, target: Array, *, reduction: str, log_target: bool) -> Plan:
    """batchmean becomes a mean with another `count`."""
    floating(x=x, target=target)
    has_shape(x.shape, target=target)
    one_of("reduction", reduction, *REDUCTIONS, "batchmean")
    if reduction == "batchmean":
        return {"reduction": "mean", "count": x.shape[0] if x.ndim else 1}
    return {"count": x.size}


@kernels.op("kl_div")
def kl_div(xp: Namespace, x: Array, target: Array, *, reduction: str, log_target: bool, count: int) -> Array:
    if log_target:
        return reduced(xp.exp(target) * (target - x), count, reduction)
    return reduced(xp.where(target == 0, 0, target * xp.log(target) - target * x), count, reduction)


@kernels.grad("kl_div")
def kl_div_grad(
    xp: Namespace, dout: Array, x: Array, target: Array, *, reduction: str, log_target: bool, count: int
) -> Gradients:
    g = reduced_adjoint(dout, count, reduction)
    if log_target:
        dx = -g * xp.exp(target)
        return {"x": dx, "target": dx * (x - target - 1)}
    return {"x": -g * target, "target": g * (xp.log(target) + 1 - x)}
