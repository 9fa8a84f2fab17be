"""Forward-mode kernels, and the gradients of gradients."""

import numpy as np

from ._entries import Kernel, fault
from ._parts import stored, wide


class SoftmaxToSecondOrder(Kernel):
    """Every derivative starts from the saved output, which is already rounded to the dtype."""

    op = "softmax"

    def forward(self, x, *, axis):
        powers = np.exp(wide(x) - wide(x).max(axis, keepdims=True, initial=-np.inf))
        return stored(powers / self.total(powers, axis), x)

    def total(self, terms, axis):
        return terms.sum(axis, float, keepdims=True).astype(terms.dtype)

    def centred(self, values, y, axis):
        return values - self.total(values * y, axis)

    def tangent(self, dx, x, *, axis, outputs):
        y = wide(outputs)
        return stored(y * self.centred(wide(dx), y, axis), x)

    def grad2(self, ddx, dout, x, *, axis, outputs):
        y, v, w = wide(outputs), wide(ddx), wide(dout)
        by_x = y * self.centred(self.by_output(v, w, y, axis), y, axis)
        return {"x": stored(by_x, x), "dout": stored(y * self.centred(v, y, axis), x)}

    def by_output(self, v, w, y, axis):
        """Of y·(w - Σ w·y), in which y comes twice."""
        return v * self.centred(w, y, axis) - w * self.total(v * y, axis)


@fault("missing_term", "bfloat16", "jvp")
class SoftmaxTangentHoldsItsSumConstant(SoftmaxToSecondOrder):
    """It differentiates the exponential, and not the sum that it is divided by."""

    def tangent(self, dx, x, *, axis, outputs):
        return stored(wide(outputs) * wide(dx), x)


@fault("cut_off", check="grad2")
class SoftmaxBackwardDetachesOutputInItsSum(SoftmaxToSecondOrder):
    """The backward pass takes Σ w·y from a copy of y that is cut from the graph."""

    def by_output(self, v, w, y, axis):
        return v * self.centred(w, y, axis)


class TanhToSecondOrder(Kernel):
    op = "tanh"

    def forward(self, x):
        return stored(np.tanh(wide(x)), x)

    def tangent(self, dx, x, *, outputs):
        return stored(wide(dx) * (1 - wide(outputs) ** 2), x)

    def grad2(self, ddx, dout, x, *, outputs):
        y = wide(outputs)
        by_x = -2 * y * (1 - y * y) * wide(ddx) * wide(dout)
        return {"x": stored(by_x, x), "dout": self.tangent(ddx, x, outputs=outputs)}


@fault("cut_off", "float16", "grad2")
class TanhSavesItsOutputDetached(TanhToSecondOrder):
    """The gradient is right, but no longer depends on x as far as autodiff can tell."""

    def grad2(self, ddx, dout, x, *, outputs):
        return {"dout": self.tangent(ddx, x, outputs=outputs)}


class MaximumInForwardMode(Kernel):
    op = "maximum"

    def forward(self, x, y):
        return stored(np.maximum(wide(x), wide(y)), x)

    def tangent(self, tangents, x, y):
        return np.where(x >= y, *tangents)


@fault("missing_term", check="jvp")
class MaximumTangentHasNoTermForTies(MaximumInForwardMode):
    """It adds a term for x > y to one for x < y."""

    def tangent(self, tangents, x, y):
        return np.asarray(tangents["x"] * (x > y) + tangents["y"] * (x < y))
