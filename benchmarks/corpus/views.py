"""Kernels that honour most strides, and misread one kind of view."""

import numpy as np
import optest

from ._entries import fault
from ._parts import as_if_contiguous, wide
from .contraction import Attention, Linear
from .normalisation import RmsNorm
from .unary import Exp
from .window import Conv


class WithoutNegativeStrides(optest.Backend):
    def view(self, base, shape, strides, offset):
        if min(strides, default=0) < 0:
            raise optest.Unsupported("no negative strides")
        return super().view(base, shape, strides, offset)


@fault("permuted", "bfloat16")
class AttentionTakesTokenMajorKeysForDense(Attention):
    """Keys that were [batch, length, heads, width] are dense, and have a last stride of 1."""

    def for_each_head(self, shared, heads):
        is_dense = shared.swapaxes(1, 2).flags.c_contiguous and shared.shape[3] > 1
        return super().for_each_head(as_if_contiguous(shared) if is_dense else shared, heads)


@fault("permuted")
class AttentionStepsOverHeadsByLength(Attention):
    """Each head of a cache is dense, but is longer than the part in use."""

    def for_each_head(self, shared, heads):
        is_cache = shared.size and shared[0, 0].flags.c_contiguous and shared.strides[1] > shared[0, 0].nbytes
        is_cache = is_cache and min(shared.shape[2:]) > 1
        return super().for_each_head(as_if_contiguous(shared) if is_cache else shared, heads)


@fault("permuted")
class ExpRestoresAxesWithTheSamePermutation(Exp):
    """It sorts the axes by stride, and then should undo that. Exchanging two axes is its own inverse."""

    def load(self, x):
        order = np.argsort([-abs(stride) for stride in x.strides], kind="stable")
        is_sorted = x.ndim == 3 and x.transpose(order).flags.c_contiguous and min(x.shape) > 1
        return wide(x.transpose(order).transpose(order).reshape(x.shape) if is_sorted else x)


@fault("permuted")
class RmsNormOfAlignedRowsIgnoresPitch(RmsNorm):
    """Views whose rows are not aligned are copied first."""

    def forward(self, x, weight, *, eps):
        is_aligned = x.ndim > 1 and x.strides[-1] == x.itemsize and x.strides[-2] > 0 == x.strides[-2] % 64
        is_aligned = is_aligned and x.shape[-1] % 16 == 0 and x.strides[0] >= x.strides[-2]
        return super().forward(as_if_contiguous(x) if is_aligned else x, weight, eps=eps)


def at_old_offset(view):
    """A dense copy of a view, read as if it began where the view did."""
    copy = np.concatenate([view.reshape(-1), view.reshape(-1)[:1]])
    return view if view.flags.c_contiguous else copy[1:].reshape(view.shape)


class ConvOnTensors(Conv):
    library = WithoutNegativeStrides


@fault("stand_in")
class ConvReadsCopyOfPointwiseWeightAtOldOffset(ConvOnTensors):
    def forward(self, x, weight, bias, *, stride, padding, dilation, groups):
        weight = (
            at_old_offset(weight)
            if weight.shape[2:] == (1, 1) and weight.shape[1] > 16 and stride == 2
            else weight
        )
        return super().forward(
            x, weight, bias, stride=stride, padding=padding, dilation=dilation, groups=groups
        )


class LinearOnTensors(Linear):
    library = WithoutNegativeStrides


@fault("stand_in")
class LinearWithoutBiasReadsCopyAtOldOffset(LinearOnTensors):
    """In the tiled kernel alone."""

    def forward(self, x, weight, bias):
        is_tiled = min(weight.shape) > 64 and weight.strides[1] > weight.itemsize
        return super().forward(x, at_old_offset(weight) if is_tiled and bias is None else weight, bias)
