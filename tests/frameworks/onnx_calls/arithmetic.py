"""Elementwise ops, reductions, products and transforms."""

from functools import partial

import numpy as np

import optest

from .terms import Call, each, needs


def _plain(op, out, *inputs):
    needs(len(inputs) <= 2 and len({array.dtype for array in inputs}) == 1)
    return Call(op, list(inputs), {}, out)


def _binary(op, out, x, y):
    needs(op != "divide" or x.dtype.kind == "f")
    return _plain(op, out, x, y)


def _mod(out, x, y, *, fmod=0):
    return _plain("fmod" if fmod else "remainder", out, x, y)


def _swish(op, out, *inputs, alpha=1):
    needs(alpha == 1)
    return _plain(op, out, *inputs)


def _same_attrs(op, out, x, **attrs):
    return Call(op, [x], attrs, out)


def _leaky_relu(out, x, *, alpha=0.01):
    return Call("leaky_relu", [x], {"negative_slope": alpha}, out)


def _cast(out, x, like=None, *, to=None):
    return Call("cast", [x], {"dtype": out.dtype}, out)


def _clip(out, x, low=None, high=None):
    return Call("clip", [x], {"min": low, "max": high}, out)


def _where(out, condition, x, y):
    return Call("where", [condition, x, y], {}, out)


def _reduce(op, out, x, axes=(), *, keepdims=1, noop_with_empty_axes=0):
    axis = tuple(axes) or (() if noop_with_empty_axes else None)
    return Call(op, [x], {"axis": axis, "keepdims": bool(keepdims)}, out)


def _position(op, out, x, *, axis=0, keepdims=1, select_last_index=0):
    return Call(op, [x], {"axis": axis, "keepdims": bool(keepdims)}, out)


def _scan(op, out, x, axis):
    return Call(op, [x], {"axis": axis}, out if out.dtype.kind == "f" else out.astype(np.int64))


def _topk(outputs, x, k, *, axis=-1, largest=1, sorted=1):
    needs(sorted)
    return Call("topk", [x], {"k": k.item(), "axis": axis, "largest": bool(largest)}, tuple(outputs))


def _as_int8(array):
    """uint8 and int8 quantise alike, 128 apart."""
    needs(array.dtype in (np.int8, np.uint8))
    return np.asarray(array.astype(int) - 128 * (array.dtype == np.uint8), np.int8)


def _quantise(op, out, x, scale, zero_point, *, axis=1):
    x, out = (x, _as_int8(out)) if op == "quantize" else (_as_int8(x), out)
    return Call(op, [x, scale, _as_int8(zero_point)], {"axis": axis if scale.ndim else None}, out)


def _shift(out, x, y, *, direction):
    return _plain(f"shift_{direction.lower()}", out, x, y)


def _geglu(out, x, y, *, approximate="none"):
    return Call("geglu", [x, y], {"approximate": approximate}, out)


def _shrink(out, x, *, lambd=0.5, bias=0):
    needs(bias == lambd)
    return Call("softshrink", [x], {"lambd": lambd}, out)


def _prelu(out, x, slope):
    """Each element is a channel, with a slope of its own."""
    return Call("prelu", [x.reshape(1, -1), np.broadcast_to(slope, x.shape).ravel()], {}, out.reshape(1, -1))


def _norm(order, out, *inputs, keepdims=1, noop_with_empty_axes=0):
    call = _reduce("vector_norm", out, *inputs, keepdims=keepdims, noop_with_empty_axes=noop_with_empty_axes)
    return call._replace(attrs=call.attrs | {"ord": order})


def _normalize(out, x, *, axis=-1, p=2):
    return Call("normalize", [x], {"axis": axis, "p": p}, out)


def _gemm(out, first, second, x=None, *, transA=0, transB=0, alpha=1, beta=1):
    needs(first.ndim == second.ndim == 2)
    factors = first.T if transA else first, second.T if transB else second
    if x is None and alpha == 1:
        return Call("linear", [factors[0], factors[1].T, None], {}, out)
    needs(x is not None)
    return Call("addmm", [x, *factors], {"alpha": alpha, "beta": beta}, out)


def _integer_product(out, x, y, x_zero=0, y_zero=0):
    centred = [x.astype(int) - x_zero, y.astype(int) - y_zero]
    needs(all(one.ndim == 2 and np.array_equal(one, one.astype(np.int8)) for one in centred))
    return Call("int8_matmul", [one.astype(np.int8) for one in centred], {}, out)


def _grouped_product(out, x, weight, groups, bias=None, *, transB=0):
    """Each row is repeated for each of its groups, and the copies are sorted by group."""
    needs(bias is None)
    order, lengths = np.argsort(groups, None), np.bincount(groups.ravel(), minlength=len(weight)).tolist()
    rows, answers = x.repeat(groups.shape[1], 0)[order], out.reshape(groups.size, out.shape[-1])[order]
    inputs = [optest.Ragged(rows, lengths), weight.mT if transB else weight]
    return Call("grouped_matmul", inputs, {}, optest.Ragged(answers, lengths))


def _from_parts(array):
    needs(array.dtype == np.float32)
    return array[..., 0] if array.shape[-1] == 1 else array[..., 0] + 1j * array[..., 1]


def _dft(out, x, length=None, axis_input=-2, *, axis=None, inverse=0, onesided=0):
    axis = int(axis_input if axis is None else axis) % x.ndim
    op = "i" * inverse + "r" * onesided + "fft"
    return Call(op, [_from_parts(x)], {"n": length, "axis": axis}, _from_parts(out))


def _stft(out, x, hop, window=None, length=None):
    attrs = {"n_fft": len(window) if length is None else length, "hop_length": hop, "center": False}
    return Call("stft", [_from_parts(x), window], attrs, _from_parts(out).mT)


_SAME_NAME = """
    Abs Sign Floor Ceil Round Reciprocal Sqrt Exp Expm1 Log Log1p Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh
    Asinh Acosh Atanh Erf Relu Sigmoid Softplus HardSwish Mish Selu IsNaN IsInf MatMul Det
"""
TRANSLATORS = {
    **each(_plain, **{op_type: op_type.lower() for op_type in _SAME_NAME.split()}),
    **each(_plain, Neg="negative", Not="logical_not", And="logical_and", Or="logical_or", Xor="logical_xor"),
    **each(_plain, **{f"Bitwise{name}": f"bitwise_{name.lower()}" for name in ("And", "Or", "Xor", "Not")}),
    **each(_binary, Add="add", Sub="subtract", Mul="multiply", Div="divide", Pow="pow"),
    **each(_binary, Max="maximum", Min="minimum", Equal="equal", Less="less", Greater="greater"),
    **each(_binary, LessOrEqual="less_equal", GreaterOrEqual="greater_equal"),
    **each(_swish, Swish="silu", SwiGLU="swiglu"),
    **each(_same_attrs, Gelu="gelu", Elu="elu", Celu="celu", Softmax="softmax", LogSoftmax="log_softmax"),
    **each(_reduce, ReduceSum="sum", ReduceMean="mean", ReduceProd="prod", ReduceLogSumExp="logsumexp"),
    **each(_reduce, ReduceMax="max", ReduceMin="min"),
    **each(_norm, ReduceL1=1, ReduceL2=2),
    **each(_position, ArgMax="argmax", ArgMin="argmin"),
    **each(_scan, CumSum="cumsum", CumProd="cumprod"),
    **each(_quantise, QuantizeLinear="quantize", DequantizeLinear="dequantize"),
    "BitShift": _shift,
    "Cast": _cast,
    "CastLike": _cast,
    "Clip": _clip,
    "DFT": _dft,
    "GeGLU": _geglu,
    "Gemm": _gemm,
    "GroupedMatMul": _grouped_product,
    "LeakyRelu": _leaky_relu,
    "LogCumSumExp": partial(_same_attrs, "logcumsumexp", axis=0),
    "LpNormalization": _normalize,
    "MatMulInteger": _integer_product,
    "Mod": _mod,
    "PRelu": _prelu,
    "STFT": _stft,
    "Shrink": _shrink,
    "TopK": _topk,
    "Where": _where,
}
