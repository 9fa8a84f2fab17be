"""The library's kernels as a backend: one built-in op, and one whose spec comes with the package."""

from pathlib import Path

import acme_kernels
import optest

backend = optest.Backend("acme", dtypes=["float32", "float64"], specs=[Path(__file__).parent / "specs"])
backend.op("relu")(acme_kernels.relu)
backend.op("squared_relu")(acme_kernels.squared_relu)


@backend.grad("squared_relu")
def squared_relu_grad(dout, x):
    return {"x": acme_kernels.squared_relu_backward(dout, x)}
