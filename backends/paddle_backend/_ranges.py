import paddle

from optest.backends._adapter import Table

KERNELS: Table = {
    "arange": lambda *, start, stop, step, dtype: paddle.arange(start, stop, step, dtype.name),
    "linspace": lambda *, start, stop, num, dtype: paddle.linspace(start, stop, num, dtype.name),
}
