"""From each element's loss to the result, and back."""

from optest.backends._types import Array

REDUCTIONS = ("none", "mean", "sum")


def reduced(losses: Array, count: Array, reduction: str) -> Array:
    if reduction == "none":
        return losses
    return losses.sum() / count if reduction == "mean" else losses.sum()


def reduced_adjoint(dout: Array, count: Array, reduction: str) -> Array:
    """The cotangent of the losses, or one that broadcasts to them."""
    return dout / count if reduction == "mean" else dout
