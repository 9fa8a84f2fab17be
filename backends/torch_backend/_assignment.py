from optest.backends._adapter import Table

KERNELS: Table = {
    "copy_": lambda x, src: x.copy_(src),
    "slice_scatter": lambda x, src, *, axis, start, stop, step: x.slice_scatter(src, axis, start, stop, step),
    "index_put": lambda x, indices, values, *, accumulate: x.index_put(indices, values, accumulate),
}

UNORDERED = ["index_put"]
