from optest.backends._adapter import Table

KERNELS: Table = {
    "gather": lambda x, index, *, axis: x.gather(axis, index),
    "index_select": lambda x, index, *, axis: x.index_select(axis, index),
}

UNORDERED = ["gather", "index_select"]
