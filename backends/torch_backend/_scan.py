from optest.backends._adapter import Table

KERNELS: Table = {
    "cumsum": lambda x, *, axis: x.cumsum(axis),
    "cumprod": lambda x, *, axis: x.cumprod(axis),
    "logcumsumexp": lambda x, *, axis: x.logcumsumexp(axis),
    "cummax": lambda x, *, axis: tuple(x.cummax(axis)),
}

UNORDERED = ["cumsum", "cumprod", "logcumsumexp", "cummax"]
