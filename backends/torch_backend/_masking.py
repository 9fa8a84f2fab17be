from optest.backends._adapter import Table

KERNELS: Table = {
    "masked_fill": lambda x, mask, *, value: x.masked_fill(mask, value),
    "masked_select": lambda x, mask: x.masked_select(mask),
    "masked_scatter": lambda x, mask, source: x.masked_scatter(mask, source),
    "nonzero": lambda x: list(x.nonzero(as_tuple=True)),
}
