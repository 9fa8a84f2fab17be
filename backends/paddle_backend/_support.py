"""What several families share."""

from paddle import Tensor


def total_dtype(x: Tensor) -> str | None:
    """The dtype to ask for, as Paddle keeps a narrow integer where the catalogue has int64."""
    return None if x.is_floating_point() or x.is_complex() else "int64"
