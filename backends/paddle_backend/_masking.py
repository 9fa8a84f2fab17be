import paddle

from optest.backends._adapter import Table

KERNELS: Table = {
    "masked_fill": lambda x, mask, *, value: paddle.masked_fill(x, mask, value),
    "masked_select": lambda x, mask: paddle.masked_select(x, mask),
    "masked_scatter": lambda x, mask, source: paddle.masked_scatter(x, mask, source),
    "nonzero": lambda x: list(paddle.nonzero(x, as_tuple=True)),
}
