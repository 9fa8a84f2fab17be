"""Random fills are drawn in float64, and rounded once on their way into the tensor."""

import math
from collections.abc import Callable

import numpy as np

from optest.backends._families import Family
from optest.backends._precision import parts, smallest
from optest.backends._types import Array
from optest.backends.numba_backend._support.compiler import ANY_ORDER, compiled
from optest.backends.numba_backend._support.copies import store
from optest.backends.numba_backend._support.helpers import normal_draw, stream_keys, uniform_draw

kernels = Family()


@kernels.op("uniform_", "xavier_uniform_", "kaiming_uniform_", raw=True)
def uniform(x: Array, *, a: float, b: float, bounds: tuple[float, float], seed: int) -> Array:
    return _drawn(x, seed, _uniform, a, b, *map(float, bounds))


def _drawn(x: Array, seed: int, loop: Callable[..., None], *law: float) -> Array:
    """Fill each part of x from a stream of its own."""
    values = np.empty(x.shape)
    for part, key in zip(parts(x), stream_keys(seed, 2), strict=False):
        loop(key, *law, values.ravel())
        store(part, values)
    return x


@compiled
def _uniform(key: np.uint64, a: float, b: float, least: float, most: float, out: Array) -> None:
    for i in range(out.size):
        share = uniform_draw(key, i)
        out[i] = min(max(a * (1 - share) + b * share, least), most)


@kernels.op("normal_", "xavier_normal_", "kaiming_normal_", raw=True)
def normal(x: Array, *, mean: float, std: float, seed: int) -> Array:
    return _drawn(x, seed, _normal, mean, std / math.sqrt(len(parts(x))))  # Parts share the variance.


@compiled
def _normal(key: np.uint64, mean: float, std: float, out: Array) -> None:
    for i in range(out.size):
        out[i] = mean + std * normal_draw(key, i)


@kernels.op("trunc_normal_", raw=True)
def trunc_normal(
    x: Array, *, mean: float, scale: float, low: float, high: float, bounds: tuple[float, float], seed: int
) -> Array:
    values = np.empty(x.shape)
    _trunc_normal(*stream_keys(seed, 2), mean, scale, low, high, *map(float, bounds), values.ravel())
    return store(x, values)


@compiled
def _trunc_normal(
    key: np.uint64,
    judge: np.uint64,
    mean: float,
    scale: float,
    low: float,
    high: float,
    least: float,
    most: float,
    out: Array,
) -> None:
    """Rejection sampling, from whichever proposal suits the interval: each accepts a quarter or more."""
    filled = tries = 0
    while filled < out.size:
        if high < -0.5:  # Marsaglia's method for a tail.
            mass = math.expm1((high - low) * (high + low) / 2)
            z = high * math.sqrt(1 - 2 * math.log1p(uniform_draw(key, tries) * mass) / high / high)
            chance = high / z
        elif high - low < 2.5:
            z = low + (high - low) * uniform_draw(key, tries)
            chance = math.exp((min(high, 0.0) ** 2 - z * z) / 2)
        else:
            z = normal_draw(key, tries)
            chance = 1.0 if low <= z <= high else 0.0
        if not uniform_draw(judge, tries) >= chance:  # A NaN must not loop for ever.
            out[filled] = min(max(mean + scale * z, least), most)
            filled += 1
        tries += 1


@kernels.op("constant_", "ones_", "zeros_", raw=True)
def constant(x: Array, *, val: float) -> Array:
    return store(x, val)


@kernels.op("eye_", "dirac_", raw=True)
def dirac(x: Array, *, groups: int) -> Array:
    store(x, 0)
    if x.size:
        for group in np.split(x[(..., *(extent // 2 for extent in x.shape[2:]))], groups):
            diagonal = group.diagonal()
            diagonal.flags.writeable = True
            store(diagonal, 1)
    return x


@kernels.op("orthogonal_", raw=True)
def orthogonal(x: Array, *, gain: float, rows: int, columns: int, seed: int) -> Array:
    vectors = np.empty(sorted([rows, columns]))
    _normal(*stream_keys(seed, 1), 0.0, 1.0, vectors.ravel())
    _orthonormalise(vectors)
    return store(x, gain * (vectors if rows <= columns else vectors.T).reshape(x.shape))


@compiled(fastmath=ANY_ORDER)
def _orthonormalise(vectors: Array) -> None:
    """Gram-Schmidt, which is QR with a positive diagonal. A second pass removes the first one's rounding."""
    count, length = vectors.shape
    for row in range(count):
        vector = vectors[row]
        for step in range(2 * row):
            done, overlap = vectors[step % row], 0.0
            for i in range(length):
                overlap += vector[i] * done[i]
            for i in range(length):
                vector[i] -= overlap * done[i]
        squares = 0.0
        for i in range(length):
            squares += vector[i] * vector[i]
        for i in range(length):
            vector[i] /= math.sqrt(squares)


@kernels.op("sparse_", raw=True)
def sparse(x: Array, *, std: float, zeros: int, seed: int) -> Array:
    values = np.zeros(x.shape)
    _sparse(*stream_keys(seed, 2), std, smallest(x.dtype) if std else 0.0, zeros, values)
    return store(x, values)


@compiled
def _sparse(key: np.uint64, chooser: np.uint64, std: float, least: float, zeros: int, out: Array) -> None:
    rows, columns = out.shape
    for column in range(columns):
        wanted = zeros
        for row in range(rows):
            counter = column * rows + row
            if uniform_draw(chooser, counter) * (rows - row) < wanted:
                wanted -= 1
            else:  # A draw that rounded to zero would be one zero too many.
                value = std * normal_draw(key, counter)
                out[row, column] = math.copysign(max(abs(value), least), value)
