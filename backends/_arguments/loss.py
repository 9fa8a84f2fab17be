from optest.backends._arguments import (
    checks,
    floating,
    has_rank,
    has_shape,
    in_range,
    index_dtype,
    one_of,
    require,
)
from optest.backends._types import Array

_REDUCTIONS = ("none", "mean", "sum")


@checks("cross_entropy")
def cross_entropy(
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


@checks("binary_cross_entropy_with_logits")
def binary_cross_entropy(logits: Array, target: Array, *, reduction: str) -> None:
    floating(logits=logits, target=target)
    has_shape(logits.shape, target=target)
    one_of("reduction", reduction, *_REDUCTIONS)
