"""What the solvers and the factorisations share."""

import numpy as np

from optest.backends._array_kernels import Namespace
from optest.backends._precision import is_complex
from optest.backends._types import Array


def adjoint(x: Array) -> Array:
    return x.mT.conj() if is_complex(x) else x.mT


def solved(xp: Namespace, x: Array, y: Array) -> Array:
    """The solution of x @ out = y. CuPy does not broadcast the stacks itself."""
    batch = np.broadcast_shapes(x.shape[:-2], y.shape[:-2])
    x, y = (xp.broadcast_to(each, batch + each.shape[-2:]) for each in (x, y))
    return xp.linalg.solve(x, y) if y.size else xp.zeros(y.shape, y.dtype)


def substituted(xp: Namespace, triangle: Array, y: Array, *, upper: bool) -> Array:
    """Elimination leaves an upper triangle as it is, so a lower one is turned into that."""
    if upper:
        return solved(xp, triangle, y)
    return solved(xp, triangle[..., ::-1, ::-1], y[..., ::-1, :])[..., ::-1, :].copy()
