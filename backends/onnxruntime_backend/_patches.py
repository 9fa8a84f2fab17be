from optest.backends._adapter import Table, pair
from optest.backends.onnxruntime_backend._graph import ints, node
from optest.backends.onnxruntime_backend._support import window_attrs

KERNELS: Table = {
    "fold": lambda x, *, output_size, kernel_size, dilation, padding, stride: node(
        "Col2Im",
        x,
        ints(pair(output_size)),
        ints(pair(kernel_size)),
        **window_attrs(2, stride, padding, dilation),
    ),
}
