from paddle.nn import functional

from optest.backends._adapter import Table, pair

KERNELS: Table = {
    "adaptive_avg_pool2d": lambda x, *, output_size: functional.adaptive_avg_pool2d(x, output_size),
    "interpolate": lambda x, *, size, mode, align_corners: functional.interpolate(
        x, pair(size), mode=mode, align_corners=align_corners
    ),
}

UNORDERED = ["adaptive_avg_pool2d", "interpolate"]
