from torch.nn import functional

from optest.backends._adapter import Kernel, Table


def _max_pool(function: Kernel) -> Kernel:
    return lambda x, *, kernel_size, stride, padding, dilation, ceil_mode: function(
        x, kernel_size, stride, padding, dilation, ceil_mode
    )


def _avg_pool(function: Kernel) -> Kernel:
    return lambda x, *, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override: (
        function(x, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    )


KERNELS: Table = {
    "max_pool1d": _max_pool(functional.max_pool1d),
    "max_pool2d": _max_pool(functional.max_pool2d),
    "max_pool3d": _max_pool(functional.max_pool3d),
    "max_pool2d_with_indices": _max_pool(functional.max_pool2d_with_indices),
    "avg_pool1d": lambda x, *, kernel_size, stride, padding, ceil_mode, count_include_pad: (
        functional.avg_pool1d(x, kernel_size, stride, padding, ceil_mode, count_include_pad)
    ),
    "avg_pool2d": _avg_pool(functional.avg_pool2d),
    "avg_pool3d": _avg_pool(functional.avg_pool3d),
}

UNORDERED = ["max_pool3d", "avg_pool3d"]
