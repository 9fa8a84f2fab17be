"""Convolution, pooling and interpolation. The twins work in float64."""

import numpy as np
import optest
from corpus._entries import Kernel
from corpus._parts import LANES, is_channels_last, pair, stored

from ._entries import fault


def padded(x, before, after, value=0.0):
    return np.pad(x.astype(float), [(0, 0), (0, 0), *zip(before, after, strict=True)], constant_values=value)


def taps(kernel, counts, stride, dilation):
    """Each place in the window, with the index of what it meets in the padded image."""
    for place in np.ndindex(*kernel):
        axes = zip(place, counts, stride, dilation, strict=True)
        yield place, (..., *(slice(i * d, i * d + n * s, s) for i, n, s, d in axes))


class PlainConv2d(Kernel):
    op = "conv2d"

    def same_padding(self, kernel, dilation):
        reach = dilation * (kernel - 1)
        return reach // 2, reach - reach // 2

    def filters(self, weight, groups):
        return weight.astype(float).reshape(groups, len(weight) // groups, *weight.shape[1:])

    def spread(self, dx, index, values):
        dx[index] += values

    def prepared(self, x, weight, stride, padding, dilation, groups):
        kernel, stride, dilation = (np.array(pair(a)) for a in (weight.shape[2:], stride, dilation))
        before, after = self.same_padding(kernel, dilation) if padding == "same" else (pair(padding),) * 2
        image = padded(x, before, after)
        counts = (image.shape[2:] - dilation * (kernel - 1) - 1) // stride + 1
        image = image.reshape(len(x), groups, weight.shape[1], *image.shape[2:])
        return image, self.filters(weight, groups), list(taps(kernel, counts, stride, dilation)), before

    def forward(self, x, weight, bias, *, stride, padding, dilation, groups):
        image, filters, steps, _ = self.prepared(x, weight, stride, padding, dilation, groups)
        out = sum(np.einsum("gop,bgpij->bgoij", filters[..., i, j], image[at]) for (i, j), at in steps)
        out = out.reshape(len(x), len(weight), *out.shape[3:])
        return stored(out if bias is None else out + bias.astype(float)[:, None, None], x)

    def gradient(self, dout, x, weight, bias, *, stride, padding, dilation, groups):
        image, filters, steps, (top, left) = self.prepared(x, weight, stride, padding, dilation, groups)
        dy = dout.astype(float).reshape(len(x), *filters.shape[:2], *dout.shape[2:])
        dx, dw = np.zeros(image.shape), np.zeros(filters.shape)
        for (i, j), at in steps:
            self.spread(dx, at, np.einsum("gop,bgoij->bgpij", filters[..., i, j], dy))
            dw[..., i, j] = np.einsum("bgoij,bgpij->gop", dy, image[at])
        dx = dx[..., top : top + x.shape[2], left : left + x.shape[3]]
        gradients = {"x": dx.reshape(x.shape), "weight": dw.reshape(weight.shape)}
        if bias is not None:
            gradients["bias"] = dy.sum((0, 3, 4)).ravel()
        return {name: stored(values, x) for name, values in gradients.items()}


@fault("window")
class ConvSamePaddingDilatesEachHalf(PlainConv2d):
    """The padding is halved before it is dilated, which shifts an even, dilated kernel."""

    def same_padding(self, kernel, dilation):
        return (kernel - 1) // 2 * dilation, kernel // 2 * dilation


@fault("channels_last", "float16")
class GroupedConvMisreadsChannelsLastWeight(PlainConv2d):
    """The grouped kernel takes the memory of a channels-last weight for that of a contiguous one."""

    def filters(self, weight, groups):
        if groups > 1 and is_channels_last(weight):
            weight = weight.transpose(0, 2, 3, 1).reshape(weight.shape)
        return super().filters(weight, groups)


@fault("threshold", "bfloat16", "grad")
class ConvInputGradientStopsAtFullBatchSteps(PlainConv2d):
    """col2im takes 64 images a step, and a larger batch loses its last, partial step."""

    def spread(self, dx, index, values):
        used = len(dx) // 64 * 64 or len(dx)
        dx[:used][index] += values[:used]


class Pool(Kernel):
    def prepared(self, x, value, kernel_size, stride, padding, ceil_mode, dilation=1):
        """The padded image, the index of each tap, and the index of x in that image."""
        kernel, stride, padding, dilation = (
            np.array(pair(a)) for a in (kernel_size, stride or kernel_size, padding, dilation)
        )
        room = x.shape[2:] + 2 * padding - dilation * (kernel - 1) - 1
        counts = (-(-room // stride) if ceil_mode else room // stride) + 1
        if ceil_mode:
            counts -= (counts - 1) * stride >= x.shape[2:] + padding
        inside = (..., *(slice(p, p + n) for p, n in zip(padding, x.shape[2:], strict=True)))
        steps = [at for _, at in taps(kernel, counts, stride, dilation)]
        return padded(x, padding, padding + stride, value), steps, inside


class PlainMaxPool(Pool):
    op = "max_pool2d"

    def largest(self, windows, x):
        return windows.max(0)

    def winners(self, windows):
        return windows.argmax(0)

    def forward(self, x, *, kernel_size, stride, padding, ceil_mode, dilation):
        image, steps, _ = self.prepared(x, -np.inf, kernel_size, stride, padding, ceil_mode, dilation)
        return stored(self.largest(np.stack([image[at] for at in steps]), x), x)

    def gradient(self, dout, x, *, kernel_size, stride, padding, ceil_mode, dilation):
        image, steps, inside = self.prepared(x, -np.inf, kernel_size, stride, padding, ceil_mode, dilation)
        image[inside] = np.maximum(image[inside], np.finfo(float).min)  # So that padding loses to -inf.
        winners, dx = self.winners(np.stack([image[at] for at in steps])), np.zeros(image.shape)
        for tap, at in enumerate(steps):
            dx[at] += np.where(self.takes(tap, winners, image, steps), dout.astype(float), 0)
        return {"x": stored(dx[inside], x)}

    def takes(self, tap, winners, image, steps):
        return winners == tap


@fault("nan")
class MaxPoolChannelVectorsDropNan(PlainMaxPool):
    """The channels-last kernel drops NaN in whole vectors of channels, and keeps it in the rest."""

    def largest(self, windows, x):
        out, body = windows.max(0), x.shape[1] // LANES * LANES if is_channels_last(x) else 0
        out[:, :body] = np.fmax.reduce(windows[:, :, :body], initial=-np.inf)
        return out


@fault("infinity", "float16")
class MaxPoolStartsFromLowestHalf(PlainMaxPool):
    """The running maximum starts at -65,504, so a window of -inf gives that."""

    def largest(self, windows, x):
        return windows.max(0, initial=-65504)


@fault("special_point", "bfloat16", "grad")
class MaxPoolPaysEveryTiedElement(PlainMaxPool):
    """With no saved indices, each element equal to the maximum gets the whole cotangent."""

    def winners(self, windows):
        return windows == windows.max(0)

    def takes(self, tap, winners, image, steps):
        return winners[tap]


class PlainAvgPool(Pool):
    op = "avg_pool2d"

    def counted(self, shape, inside, padding, count_include_pad):
        is_counted = np.zeros(shape[2:])
        rows, columns = (slice(axis.stop + p) for axis, p in zip(inside[1:], pair(padding), strict=True))
        is_counted[(rows, columns) if count_include_pad else inside] = 1
        return is_counted

    def gradient_counted(self, *geometry):
        return self.counted(*geometry)

    def forward(self, x, *, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override):
        image, steps, inside = self.prepared(x, 0, kernel_size, stride, padding, ceil_mode)
        is_counted = self.counted(image.shape, inside, padding, count_include_pad)
        divisor = divisor_override or sum(is_counted[at] for at in steps)
        return stored(sum(image[at] for at in steps) / divisor, x)

    def gradient(
        self, dout, x, *, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override
    ):
        image, steps, inside = self.prepared(x, 0, kernel_size, stride, padding, ceil_mode)
        is_counted = self.gradient_counted(image.shape, inside, padding, count_include_pad)
        shares = dout.astype(float) / (divisor_override or sum(is_counted[at] for at in steps))
        dx = np.zeros(image.shape)
        for at in steps:
            dx[at] += shares
        return {"x": stored(dx[inside], x)}


@fault("window", check="grad")
class AvgPoolGradientCountsTheOverhang(PlainAvgPool):
    """With the padding counted, the gradient divides by the whole window, even where ceil_mode cuts it."""

    def gradient_counted(self, shape, inside, padding, count_include_pad):
        return np.ones(shape[2:]) if count_include_pad else self.counted(shape, inside, padding, False)


class PlainInterpolate(Kernel):
    """Nearest and bilinear."""

    op = "interpolate"

    def step(self, extent, count, factor):
        return 1 / factor if factor else extent / count

    def coordinates(self, extent, count, step, align_corners, dtype):
        if align_corners:
            return np.arange(count) * (extent - 1) / max(count - 1, 1)
        return (np.arange(count) + 0.5) * step - 0.5

    def forward(self, x, *, size, mode, align_corners, scale_factor):
        if mode == "bicubic":
            raise optest.Unsupported("no bicubic kernel")
        out = x.astype(float)
        for axis in (2, 3):
            extent, factor = x.shape[axis], np.broadcast_to(scale_factor or 0, 2)[axis - 2]
            count = int(extent * factor) if size is None else pair(size)[axis - 2]
            step = self.step(extent, count, factor)
            if mode == "nearest":
                out = out.take((np.arange(count) * step).astype(int), axis, mode="clip")
                continue
            places = self.coordinates(extent, count, step, align_corners, x.dtype).clip(0, extent - 1)
            low, share = places.astype(int), (places % 1).reshape(-1, *[1] * (3 - axis))
            out = out.take(low, axis) * (1 - share) + out.take(low + 1, axis, mode="clip") * share
        return stored(out, x)


@fault("options")
class InterpolateRecomputesStepFromSizes(PlainInterpolate):
    """scale_factor sets only the output's size, which shows where extent times factor is not whole."""

    def step(self, extent, count, factor):
        return extent / count


@fault("rounding", "float16")
class InterpolateHoldsCoordinatesInDtype(PlainInterpolate):
    """The source coordinate is rounded to the tensor's type, which leaves few bits for its fraction."""

    def coordinates(self, extent, count, step, align_corners, dtype):
        return super().coordinates(extent, count, step, align_corners, dtype).astype(dtype).astype(float)


class PlainCausalConv(Kernel):
    op = "causal_conv1d"

    def delayed(self, x, lag):
        return np.pad(x, [(0, 0), (0, 0), (lag, 0)])[..., : x.shape[2]]

    def forward(self, x, weight, bias, *, activation):
        values, out = x.astype(float), np.zeros(x.shape)
        for lag, tap in enumerate(weight.astype(float).T[::-1]):
            out += tap[:, None] * self.delayed(values, lag)
        out = out if bias is None else out + bias.astype(float)[:, None]
        return stored(out / (1 + np.exp(-out)) if activation else out, x)


@fault("threshold", "bfloat16")
class CausalConvForgetsHaloBetweenChunks(PlainCausalConv):
    """Each chunk of 2,048 steps starts from zeros, in place of the end of the one before."""

    def delayed(self, x, lag):
        return np.where(np.arange(x.shape[2]) % 2048 < lag, 0, super().delayed(x, lag))
