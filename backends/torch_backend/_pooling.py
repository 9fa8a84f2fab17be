from torch.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "max_pool2d": lambda x, *, kernel_size, stride, padding, dilation, ceil_mode: functional.max_pool2d(
        x, kernel_size, stride, padding, dilation, ceil_mode
    ),
    "avg_pool2d": lambda x, *, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override: (
        functional.avg_pool2d(x, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    ),
}
