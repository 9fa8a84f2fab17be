"""Stacks of matrices as the solvers and the factorisations take them: in float64 or complex128."""

import numpy as np

from optest.backends._precision import is_complex
from optest.backends._types import Array, Shape
from optest.backends.numba_backend._support.layout import folded


def stack(x: Array, batch: Shape | None = None) -> Array:
    """A copy of rank 3 for a loop to work in, broadcast to `batch` first."""
    whole = x if batch is None else np.broadcast_to(x, batch + x.shape[-2:])
    return folded(np.array(whole, np.complex128 if is_complex(x) else np.float64, order="C"), -2, -1)


def unstacked(matrices: Array, batch: Shape, dtype: np.dtype) -> Array:
    return matrices.reshape(batch + matrices.shape[1:]).astype(dtype, order="C")


def adjoint(x: Array) -> Array:
    return x.mT.conj()
