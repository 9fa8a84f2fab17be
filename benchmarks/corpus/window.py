"""Pooling, convolution and resizing."""

import itertools

import numpy as np

from ._entries import Kernel, fault
from ._parts import is_channels_last, pair, stored, wide


def padded(x, before, counts, kernel, stride, dilation, fill):
    """With a border that reaches to the end of the last window."""
    reaches = [
        (n - 1) * s + (k - 1) * d + 1 for n, k, s, d in zip(counts, kernel, stride, dilation, strict=True)
    ]
    widths = [(p, max(reach - p - n, 0)) for p, reach, n in zip(before, reaches, x.shape[2:], strict=True)]
    return np.pad(wide(x), [(0, 0), (0, 0), *widths], constant_values=fill)


def windows(image, counts, kernel, stride, dilation):
    """A view as [N, C, rows of windows, columns of windows, kernel height, kernel width]."""
    steps = [
        step * size
        for steps in (stride, dilation)
        for step, size in zip(steps, image.strides[2:], strict=True)
    ]
    return np.lib.stride_tricks.as_strided(
        image, (*image.shape[:2], *counts, *kernel), (*image.strides[:2], *steps)
    )


class Pool(Kernel):
    def count(self, length, kernel, stride, padding, dilation, ceil_mode):
        room = length + 2 * padding - dilation * (kernel - 1) - 1
        count = (room + (stride - 1) * ceil_mode) // stride + 1
        return count - (ceil_mode and (count - 1) * stride >= length + padding)

    def geometry(self, x, kernel_size, stride, padding, dilation, ceil_mode):
        kernel, stride, dilation = pair(kernel_size), pair(stride or kernel_size), pair(dilation)
        axes = zip(x.shape[2:], kernel, stride, pair(padding), dilation, strict=True)
        return [self.count(*axis, ceil_mode) for axis in axes], kernel, stride, dilation


class MaxPool(Pool):
    op = "max_pool2d"

    def border(self, x):
        return -np.inf

    def greatest(self, taps, x):
        return taps.max(axis=(4, 5))

    def forward(self, x, *, kernel_size, stride, padding, dilation, ceil_mode):
        geometry = self.geometry(x, kernel_size, stride, padding, dilation, ceil_mode)
        return stored(
            self.greatest(windows(padded(x, pair(padding), *geometry, self.border(x)), *geometry), x), x
        )


@fault("window")
class MaxPoolKeepsWindowInPadding(MaxPool):
    """ceil_mode may add a window that starts past the image."""

    def count(self, length, kernel, stride, padding, dilation, ceil_mode):
        return (length + 2 * padding - dilation * (kernel - 1) - 1 + (stride - 1) * ceil_mode) // stride + 1


@fault("channels_last")
class MaxPoolChannelsLastDropsNan(MaxPool):
    """The kernel that vectorises over channels uses fmaxf."""

    def greatest(self, taps, x):
        return np.fmax.reduce(taps, axis=(4, 5)) if is_channels_last(x) else super().greatest(taps, x)


@fault("infinity", "float16")
class MaxPoolPadsWithLowestFinite(MaxPool):
    """The padding wins over -inf."""

    def border(self, x):
        return np.finfo(x.dtype).min


class AvgPool(Pool):
    op = "avg_pool2d"

    def divisors(self, x, padding, geometry, count_include_pad, divisor_override):
        if divisor_override:
            return divisor_override
        ones = np.ones((1, 1, *x.shape[2:]), np.float32)
        image = np.pad(ones, [(0, 0), (0, 0), *((p, p) for p in padding)], constant_values=count_include_pad)
        return windows(padded(image, (0, 0), *geometry, 0), *geometry).sum(axis=(4, 5))

    def forward(self, x, *, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override):
        geometry = self.geometry(x, kernel_size, stride, padding, 1, ceil_mode)
        sums = windows(padded(x, pair(padding), *geometry, 0), *geometry).sum(axis=(4, 5))
        return stored(
            sums / self.divisors(x, pair(padding), geometry, count_include_pad, divisor_override), x
        )


@fault("window")
class AvgPoolCountsPastThePadding(AvgPool):
    """Counting the padding is taken to mean the kernel's area, too much for ceil_mode's last window."""

    def divisors(self, x, padding, geometry, count_include_pad, divisor_override):
        area = geometry[1][0] * geometry[1][1] if count_include_pad else None
        return super().divisors(x, padding, geometry, count_include_pad, divisor_override or area)


@fault("options")
class AvgPoolOverridesOnlyWhenInclusive(AvgPool):
    """The branch that leaves the padding out never looks at divisor_override."""

    def divisors(self, x, padding, geometry, count_include_pad, divisor_override):
        return super().divisors(
            x, padding, geometry, count_include_pad, count_include_pad and divisor_override
        )


class Conv(Kernel):
    """One small matrix product for each tap of the kernel."""

    op = "conv2d"

    def before_for_same(self, needed):
        return needed // 2

    def geometry(self, x, weight, stride, padding, dilation):
        kernel, stride, dilation = weight.shape[2:], pair(stride), pair(dilation)
        spans = [d * (k - 1) for d, k in zip(dilation, kernel, strict=True)]
        if padding == "same":
            return [self.before_for_same(span) for span in spans], (x.shape[2:], kernel, stride, dilation)
        axes = zip(x.shape[2:], pair(padding), spans, stride, strict=True)
        return pair(padding), (
            [(n + 2 * p - span - 1) // s + 1 for n, p, span, s in axes],
            kernel,
            stride,
            dilation,
        )

    def parts(self, weight, groups):
        """For each group and tap: the input channels, the output channels, and the tap's place."""
        outputs, inputs = len(weight) // groups, weight.shape[1]
        for group, i, j in itertools.product(range(groups), *map(range, weight.shape[2:])):
            yield (
                slice(group * inputs, (group + 1) * inputs),
                slice(group * outputs, (group + 1) * outputs),
                i,
                j,
            )

    def forward(self, x, weight, bias, *, stride, padding, dilation, groups):
        before, geometry = self.geometry(x, weight, stride, padding, dilation)
        taps = windows(padded(x, before, *geometry, 0), *geometry)
        out = np.zeros((len(x), len(weight), *geometry[0]), taps.dtype)
        for inputs, outputs, i, j in self.parts(weight, groups):
            out[:, outputs] += np.einsum(
                "nchw,oc->nohw", taps[:, inputs, ..., i, j], wide(weight[outputs, :, i, j])
            )
        return stored(out if bias is None else out + wide(bias)[:, None, None], x)

    def scattered(self, image, geometry):
        return windows(image, *geometry)

    def gradient(self, dout, x, weight, bias, *, stride, padding, dilation, groups):
        (top, left), geometry = self.geometry(x, weight, stride, padding, dilation)
        image, dout = padded(x, (top, left), *geometry, 0), wide(dout)
        by_image, by_weight = np.zeros(image.shape, image.dtype), np.zeros(weight.shape, image.dtype)
        taps, by_taps = windows(image, *geometry), self.scattered(by_image, geometry)
        for inputs, outputs, i, j in self.parts(weight, groups):
            own = dout[:, outputs]
            by_taps[:, inputs, ..., i, j] += np.einsum("nohw,oc->nchw", own, wide(weight[outputs, :, i, j]))
            by_weight[outputs, :, i, j] = np.einsum("nohw,nchw->oc", own, taps[:, inputs, ..., i, j])
        by_x = by_image[:, :, top : top + x.shape[2], left : left + x.shape[3]]
        return {
            "x": stored(by_x, x),
            "weight": stored(by_weight, x),
            "bias": stored(dout.sum(axis=(0, 2, 3)), x),
        }


@fault("window")
class ConvPutsOddPaddingFirst(Conv):
    """It shows only for "same" with an even kernel."""

    def before_for_same(self, needed):
        return needed - needed // 2


@fault("window", check="grad")
class ConvGradientUsesOneDilation(Conv):
    """col2im takes the height's dilation for the width too, if that is the smaller."""

    def scattered(self, image, geometry):
        counts, kernel, stride, dilation = geometry
        return windows(image, counts, kernel, stride, (dilation[0], min(dilation)))


@fault("window")
class ConvPointwiseShortcutIgnoresStride(Conv):
    """A 1 by 1 kernel is run as a plain matrix product over the first pixels."""

    def geometry(self, x, weight, stride, padding, dilation):
        before, (counts, kernel, stride, dilation) = super().geometry(x, weight, stride, padding, dilation)
        return before, (counts, kernel, (1, 1) if kernel == (1, 1) else stride, dilation)


class Interpolate(Kernel):
    """Source coordinates are worked out in the accumulator's type."""

    op = "interpolate"

    def places(self, count, x):
        return np.arange(count, dtype=wide(x).dtype)

    def forward(self, x, *, size, mode, align_corners):
        image = wide(x)
        for axis, count in zip((2, 3), pair(size), strict=True):
            length, places = x.shape[axis], self.places(count, x)
            if mode == "nearest":
                image = image.take(np.minimum((places * (length / count)).astype(int), length - 1), axis)
                continue
            centred = np.maximum((places + 0.5) * (length / count) - 0.5, 0)
            source = places * ((length - 1) / max(count - 1, 1)) if align_corners else centred
            low = np.minimum(source.astype(int), length - 1)
            share = (source - low.astype(source.dtype)).reshape(-1, *[1] * (3 - axis))
            image = (
                image.take(low, axis) * (1 - share)
                + image.take(np.minimum(low + 1, length - 1), axis) * share
            )
        return stored(image, x)


@fault("window")
class InterpolateCentresSingleOutput(Interpolate):
    """With align_corners, an output of size 1 is taken from the half-pixel path."""

    def forward(self, x, *, size, mode, align_corners):
        return super().forward(x, size=size, mode=mode, align_corners=align_corners and 1 not in pair(size))


@fault("narrow", "bfloat16")
class InterpolateCountsPixelsInHalf(Interpolate):
    """Past 256, bfloat16 cannot tell neighbouring pixels apart."""

    def places(self, count, x):
        return wide(np.arange(count).astype(x.dtype))
