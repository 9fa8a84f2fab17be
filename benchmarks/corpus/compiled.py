"""What a compiler does to a kernel that is right when run eagerly. Each is a backend of its own."""

import numpy as np

from ._entries import Kernel, fault
from ._parts import stored, wide


class LeakyRelu(Kernel):
    """Traced once for each key, with the attr as a constant of the trace."""

    op = "leaky_relu"

    def __init__(self):
        self.traces = {}

    def key(self, x, negative_slope):
        return x.shape, x.dtype, negative_slope

    def forward(self, x, *, negative_slope):
        def trace(x):
            return stored(np.where(x > 0, wide(x), negative_slope * wide(x)), x)

        return self.traces.setdefault(self.key(x, negative_slope), trace)(x)


@fault("compiled")
class LeakyReluTraceIgnoresAttr(LeakyRelu):
    """The cache has no guard on the attr."""

    def key(self, x, negative_slope):
        return x.shape, x.dtype


@fault("compiled")
class LeakyReluRewrittenAsMaximum(LeakyRelu):
    """max(x, slope·x) is the same only for a slope up to 1."""

    def forward(self, x, *, negative_slope):
        return stored(np.maximum(wide(x), negative_slope * wide(x)), x)


class Where(Kernel):
    op = "where"

    def forward(self, condition, x, y):
        return np.where(condition, x, y)


@fault("compiled")
class WhereRewrittenAsArithmetic(Where):
    """Fast math turns the select into two products, so a NaN that is not chosen leaks."""

    def forward(self, condition, x, y):
        return stored(condition * wide(x) + ~condition * wide(y), x)


class Softplus(Kernel):
    op = "softplus"

    def forward(self, x):
        return stored(np.where(x > 20, wide(x), np.log1p(np.exp(wide(x)))), x)


@fault("compiled", "float16")
class SoftplusFusedInHalf(Softplus):
    """Fusion drops the casts to float32, and exp overflows between 11 and the threshold."""

    def forward(self, x):
        return np.where(x > 20, x, np.log1p(np.exp(x)))
