import math

import numpy as np

from optest.backends._families import Family
from optest.backends._types import Array, Shape
from optest.backends.numba_backend._support.compiler import compiled, helper
from optest.backends.numba_backend._support.helpers import stream_keys, uniform_draw
from optest.backends.numba_backend._support.layout import dense, folded

kernels = Family()


@kernels.op("randint")
def randint(*, low: int, high: int, shape: Shape, dtype: np.dtype, seed: int) -> Array:
    steps, most = np.empty(math.prod(shape), np.uint64), high - low - 1
    _draw_up_to(*stream_keys(seed, 1), np.uint64(most), np.uint64(2 ** most.bit_length() - 1), steps)
    return (steps.view(np.int64) + low).astype(dtype, copy=False).reshape(shape)


@helper
def _word(key: np.uint64, counter: int) -> np.uint64:
    """64 bits, from two uniform draws."""
    upper, lower = uniform_draw(key, 2 * counter) * 2.0**32, uniform_draw(key, 2 * counter + 1) * 2.0**32
    return np.uint64(upper) << np.uint64(32) | np.uint64(lower)


@compiled
def _draw_up_to(key: np.uint64, most: np.uint64, mask: np.uint64, out: Array) -> None:
    """A draw that is too large is thrown away, since folding it back would favour some numbers."""
    filled = counter = 0
    while filled < out.size:
        out[filled] = _word(key, counter) & mask
        filled += out[filled] <= most
        counter += 1


@kernels.op("randperm")
def randperm(*, n: int, dtype: np.dtype, seed: int) -> Array:
    out = np.zeros(n, np.int64)
    _shuffle_in(*stream_keys(seed, 1), out)
    return out.astype(dtype, copy=False)


@compiled
def _shuffle_in(key: np.uint64, out: Array) -> None:
    for i in range(out.size):
        place = int(uniform_draw(key, i) * (i + 1))
        out[i] = out[place]
        out[place] = i


@kernels.op("bernoulli")
def bernoulli(x: Array, *, seed: int) -> Array:
    out = np.empty_like(x)
    _toss(*stream_keys(seed, 1), x.ravel(), out.ravel())
    return out


@compiled
def _toss(key: np.uint64, chances: Array, out: Array) -> None:
    for i in range(out.size):
        out[i] = uniform_draw(key, i) < chances[i]


@kernels.op("multinomial")
def multinomial(x: Array, *, num_samples: int, replacement: bool, seed: int) -> Array:
    weights, out = folded(dense(x, np.float64), -1), np.empty((*x.shape[:-1], num_samples), np.int64)
    tree = np.zeros(2 << (x.shape[-1] - 1).bit_length())
    _draw_from_trees(*stream_keys(seed, 1), weights, bool(replacement), tree, folded(out, -1))
    return out


@compiled
def _draw_from_trees(key: np.uint64, weights: Array, replacement: bool, tree: Array, out: Array) -> None:
    """Node i of the tree is the sum of nodes 2i and 2i + 1, and its second half holds a row's weights."""
    leaves = tree.size // 2
    for row in range(out.shape[0]):
        for i in range(weights.shape[1]):
            tree[leaves + i] = weights[row, i]
        for node in range(leaves - 1, 0, -1):
            tree[node] = tree[2 * node] + tree[2 * node + 1]
        for draw in range(out.shape[1]):
            node, target = 1, uniform_draw(key, row * out.shape[1] + draw) * tree[1]
            while node < leaves:
                node *= 2
                if target >= tree[node] and tree[node + 1] > 0:  # Rounding must not lead to a weight of 0.
                    target -= tree[node]
                    node += 1
            out[row, draw] = node - leaves
            if not replacement:
                tree[node] = 0
                while node > 1:
                    node //= 2
                    tree[node] = tree[2 * node] + tree[2 * node + 1]
