import paddle

from optest.backends._adapter import Table

KERNELS: Table = {
    "bincount": lambda x, weights, *, minlength: paddle.bincount(x, weights, minlength),
}

UNORDERED = ["bincount"]
