"""A backend with common faults, to see what reports look like: `optest run --backend examples/faulty.py`."""

import ctypes

import numpy as np

import optest

backend = optest.Backend("faulty", dtypes=["float16", "bfloat16", "float32", "float64"])


@backend.op("relu")
def relu(x):
    return np.maximum(x, x.dtype.type(0))


@backend.op("tanh")
def tanh(x):
    return np.tanh(x.astype(np.float64)).astype(x.dtype)


@backend.grad("tanh")
def tanh_grad(dout, x, *, outputs):
    return {"x": dout * (1 - outputs)}  # The square is missing.


@backend.op("exp")
def exp(x):
    out = np.exp(x.astype(np.float64)).astype(x.dtype)
    if x.ndim and x.shape[-1] > 16:
        out[..., x.shape[-1] // 16 * 16 :] = 0  # The vector loop has no tail.
    return np.asarray(out)


@backend.op("softmax")
def softmax(x, *, axis):
    e = np.exp(x.astype(np.float64))  # The maximum is not subtracted.
    return (e / e.sum(axis, keepdims=True)).astype(x.dtype)


@backend.op("cumsum")
def cumsum(x, *, axis):
    return np.cumsum(x, axis, dtype=x.dtype)  # It accumulates in half precision too.


@backend.op("glu", dtypes=["float32"])
def glu(x, *, axis):
    if x.size == 0:
        ctypes.string_at(0)  # It reads an empty tensor's first element.
    value, gate = np.split(x.astype(np.float64), 2, axis)
    return (value / (1 + np.exp(-gate))).astype(x.dtype)
