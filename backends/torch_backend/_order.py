from optest.backends._adapter import Table

KERNELS: Table = {
    "sort": lambda x, *, axis, descending: tuple(x.sort(axis, descending)),
    "topk": lambda x, *, k, axis, largest: tuple(x.topk(k, axis, largest)),
}

UNORDERED = ["sort", "topk"]  # Among ties.
