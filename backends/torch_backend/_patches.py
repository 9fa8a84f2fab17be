from torch.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "unfold": lambda x, *, kernel_size, dilation, padding, stride: functional.unfold(
        x, kernel_size, dilation, padding, stride
    ),
    "fold": lambda x, *, output_size, kernel_size, dilation, padding, stride: functional.fold(
        x, output_size, kernel_size, dilation, padding, stride
    ),
}
