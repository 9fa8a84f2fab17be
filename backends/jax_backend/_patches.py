from jax import Array, lax

from optest.backends._adapter import Pair, Table, pair
from optest.backends._spatial import margins


def _unfold(x: Array, *, kernel_size: Pair, dilation: Pair, padding: Pair, stride: Pair) -> Array:
    window = pair(kernel_size), pair(stride), margins(padding, None, 2)
    return lax.collapse(lax.conv_general_dilated_patches(x, *window, rhs_dilation=pair(dilation)), 2)


KERNELS: Table = {
    "unfold": _unfold,
}

UNORDERED = ["unfold"]
