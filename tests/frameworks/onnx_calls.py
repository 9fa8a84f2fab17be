"""ONNX nodes as calls of optest's ops.

A translator takes the node's expected first output, then its inputs and attributes. A node with an input or
an attribute that the translator does not name has no counterpart in the catalogue.
"""

import inspect
import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from onnx import helper

from optest._base.dtypes import DEFAULT_DTYPES


class Call(NamedTuple):
    op: str
    inputs: list
    attrs: dict
    expected: Any


class NoCounterpart(Exception):
    """The node asks for something that no op of the catalogue does."""


def translate(node, inputs, outputs):
    arrays = [array for array in (*inputs, *outputs) if array is not None]
    needs(all(array.dtype.name in DEFAULT_DTYPES for array in arrays))
    attrs = {attr.name: helper.get_attribute_value(attr) for attr in node.attribute}
    attrs = {name: value.decode() if isinstance(value, bytes) else value for name, value in attrs.items()}
    expected = outputs if node.op_type in ("Split", "TopK") else outputs[0]
    translator = TRANSLATORS[node.op_type]
    try:
        inspect.signature(translator).bind(expected, *inputs, **attrs)
    except TypeError as error:
        raise NoCounterpart(error) from None
    return translator(expected, *inputs, **attrs)


def needs(condition):
    if not condition:
        raise NoCounterpart


def _plain(op, out, *inputs):
    needs(len(inputs) <= 2 and len({array.dtype for array in inputs}) == 1)
    return Call(op, list(inputs), {}, out)


def _binary(op, out, x, y):
    needs(op != "divide" or x.dtype.kind == "f")
    return _plain(op, out, x, y)


def _greater(out, x, y):
    return _plain("less", out, y, x)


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


def _trailing_norm(op, out, x, *parameters, axis=-1, epsilon=1e-5):
    rows = (*x.shape[:axis], -1)
    inputs = [x.reshape(rows), *(parameter.reshape(-1) for parameter in parameters)]
    return Call(op, inputs, {"eps": epsilon}, out.reshape(rows))


def _group_norm(out, x, weight, bias, *, num_groups, epsilon=1e-5):
    return Call("group_norm", [x, weight, bias], {"groups": num_groups, "eps": epsilon}, out)


def _instance_norm(out, x, weight, bias, *, epsilon=1e-5):
    return _group_norm(out, x, weight, bias, num_groups=x.shape[1], epsilon=epsilon)


def _batch_norm(out, x, weight, bias, mean, var, *, epsilon=1e-5, training_mode=0):
    statistics = [None, None] if training_mode else [mean, var]
    return Call("batch_norm", [x, *statistics, weight, bias], {"eps": epsilon}, out)


def _cross_entropy(out, logits, target, weight=None, *, reduction="mean", ignore_index=-100):
    inputs = [np.moveaxis(logits, 1, -1).reshape(-1, logits.shape[1]), target.reshape(-1), weight]
    attrs = {"reduction": reduction, "ignore_index": ignore_index}
    return Call("cross_entropy", inputs, attrs, out.reshape(-1) if reduction == "none" else out)


def _gemm(out, x, weight, bias=None, *, transA=0, transB=0):
    needs(bias is None or bias.size == 1 or bias.shape[:-1] in ((), (1,)))
    bias = None if bias is None else np.resize(bias, out.shape[-1])
    return Call("linear", [x.T if transA else x, weight if transB else weight.T, bias], {}, out)


def _by_head(x, heads):
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def _attention(out, q, k, v, mask=None, *, is_causal=0, scale=None, q_num_heads=0, kv_num_heads=0):
    inputs = [_by_head(q, q_num_heads), _by_head(k, kv_num_heads), _by_head(v, kv_num_heads), mask]
    return Call("attention", inputs, {"causal": bool(is_causal), "scale": scale}, _by_head(out, q_num_heads))


def _rope(out, x, cos, sin, positions=None, *, interleaved=0, num_heads=0):
    """Each sample has its own positions, so the samples are laid end to end as one."""
    x, out = (np.concatenate(_by_head(array, num_heads), axis=1)[None] for array in (x, out))
    tables = [np.concatenate(table if positions is None else table[positions]) for table in (cos, sin)]
    return Call("rope", [x, *tables], {"interleaved": bool(interleaved)}, out)


def _window(x, pads=(0, 0, 0, 0), strides=1, auto_pad="VALID"):
    needs(x.ndim == 4 and x.dtype.kind == "f" and auto_pad == "VALID" and pads[:2] == pads[2:])
    return {"padding": pads[:2], "stride": strides}


def _conv(op, out, x, weight, bias=None, *, kernel_shape=None, dilations=1, group=1, **window):
    needs("output_shape" not in window)
    attrs = {"output_padding": window.pop("output_padding")} if "output_padding" in window else {}
    attrs |= {"dilation": dilations, "groups": group, **_window(x, **window)}
    return Call(op, [x, weight, bias], attrs, out)


def _max_pool(out, x, *, kernel_shape, dilations=1, ceil_mode=0, storage_order=0, **window):
    attrs = {"kernel_size": kernel_shape, "dilation": dilations, "ceil_mode": bool(ceil_mode)}
    return Call("max_pool2d", [x], attrs | _window(x, **window), out)


def _average_pool(out, x, *, kernel_shape, ceil_mode=0, count_include_pad=0, **window):
    needs("dilations" not in window)
    flags = {"ceil_mode": bool(ceil_mode), "count_include_pad": bool(count_include_pad)}
    return Call("avg_pool2d", [x], {"kernel_size": kernel_shape, **flags, **_window(x, **window)}, out)


def _global_average_pool(out, x):
    return Call("adaptive_avg_pool2d", [x], {"output_size": 1}, out)


def _resize(out, x, roi=None, scales=None, sizes=None, *, mode="nearest", axes=None, **mapping):
    # The catalogue's op takes a size, so a scale must be the ratio of two whole extents.
    needs(scales is None or math.isclose(scales.prod() * x.size, out.size))
    is_aligned = mapping == {"coordinate_transformation_mode": "align_corners"}
    is_floored = mapping == {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    is_enlarged_evenly = not mapping and not np.remainder(out.shape, x.shape).any()
    needs({"linear": is_aligned or not mapping, "nearest": is_floored or is_enlarged_evenly}.get(mode))
    attrs = {"size": out.shape[2:], "mode": mode.replace("linear", "bilinear"), "align_corners": is_aligned}
    return Call("interpolate", [x], attrs, out)


def _gather_elements(out, x, index, *, axis=0):
    return Call("gather", [x, index % x.shape[axis]], {"axis": axis}, out)


def _gather(out, x, index, *, axis=0):
    selected = out.reshape(*x.shape[:axis], index.size, *x.shape[axis + 1 :])
    return Call("index_select", [x, index.reshape(-1) % x.shape[axis]], {"axis": axis}, selected)


def _scatter(out, x, index, src, *, axis=0, reduction="none"):
    inputs = [x, index % x.shape[axis], src]
    if reduction == "add":
        return Call("scatter_add", inputs, {"axis": axis}, out)
    needs(reduction != "mean" or x.dtype.kind == "f")  # The mean of integers is unspecified.
    # Where no index is repeated, a sum without x's own element is an overwrite.
    reduce = {"none": "sum", "mul": "prod", "max": "amax", "min": "amin"}.get(reduction, reduction)
    attrs = {"axis": axis, "reduce": reduce, "include_self": reduction != "none"}
    return Call("scatter_reduce", inputs, attrs, out)


def _reshape(out, x, shape, *, allowzero=0):
    shape = [extent if extent or allowzero else x.shape[axis] for axis, extent in enumerate(shape)]
    return Call("reshape", [x], {"shape": shape}, out)


def _transpose(out, x, *, perm=None):
    return Call("transpose", [x], {"perm": perm or list(reversed(range(x.ndim)))}, out)


def _expand(out, x, shape):
    return Call("broadcast_to", [x], {"shape": np.broadcast_shapes(x.shape, tuple(shape))}, out)


def _slice(out, x, starts, stops, axes=None, steps=None):
    """The catalogue's op cuts one axis. NumPy cuts all but the last."""
    axes = range(len(starts)) if axes is None else axes
    *earlier, last = zip(axes, starts, stops, [1] * len(starts) if steps is None else steps, strict=True)
    for axis, *bounds in earlier:
        x = x.take(np.arange(x.shape[axis])[slice(*bounds)], axis)
    return Call("slice", [x], dict(zip(("axis", "start", "stop", "step"), last, strict=True)), out)


def _pad(out, x, pads, value=0, axes=None, *, mode="constant"):
    widths = np.zeros((x.ndim, 2), int)
    widths[slice(None) if axes is None else axes] = pads.reshape(2, -1).T
    needs(widths.min() >= 0)
    mode = {"edge": "replicate", "wrap": "circular"}.get(mode, mode)
    return Call("pad", [x], {"widths": widths.reshape(-1), "mode": mode, "value": value}, out)


def _trilu(out, x, k=0, *, upper=1):
    if upper:
        return Call("tril", [x.swapaxes(-1, -2)], {"diagonal": -k}, out.swapaxes(-1, -2))
    return Call("tril", [x], {"diagonal": k}, out)


def _concat(out, *xs, axis):
    return Call("concat", [list(xs)], {"axis": axis}, out)


def _split(outputs, x, sections=None, *, axis=0, num_outputs=None):
    sections = [part.shape[axis] for part in outputs] if sections is None else sections
    return Call("split", [x], {"sections": sections, "axis": axis}, outputs)


def _as_int8(array):
    """uint8 and int8 quantise alike, 128 apart."""
    needs(array.dtype in (np.int8, np.uint8))
    return np.asarray(array.astype(int) - 128 * (array.dtype == np.uint8), np.int8)


def _quantise(op, out, x, scale, zero_point, *, axis=1):
    x, out = (x, _as_int8(out)) if op == "quantize" else (_as_int8(x), out)
    return Call(op, [x, scale, _as_int8(zero_point)], {"axis": axis if scale.ndim else None}, out)


def _each(translator, **ops):
    return {op_type: partial(translator, op) for op_type, op in ops.items()}


_SAME_NAME = "Abs Sign Floor Ceil Round Reciprocal Sqrt Exp Expm1 Log Log1p Sin Cos Tanh Erf Relu Sigmoid"
TRANSLATORS = {
    **_each(_plain, **{op_type: op_type.lower() for op_type in _SAME_NAME.split()}),
    **_each(_plain, Neg="negative", Softplus="softplus", HardSwish="hardswish", MatMul="matmul"),
    **_each(_binary, Add="add", Sub="subtract", Mul="multiply", Div="divide", Pow="pow"),
    **_each(_binary, Max="maximum", Min="minimum", Equal="equal", Less="less"),
    **_each(_swish, Swish="silu", SwiGLU="swiglu"),
    **_each(_same_attrs, Gelu="gelu", Elu="elu", Celu="celu", Softmax="softmax", LogSoftmax="log_softmax"),
    **_each(_reduce, ReduceSum="sum", ReduceMean="mean", ReduceProd="prod", ReduceLogSumExp="logsumexp"),
    **_each(_reduce, ReduceMax="max", ReduceMin="min"),
    **_each(_position, ArgMax="argmax", ArgMin="argmin"),
    **_each(_scan, CumSum="cumsum", CumProd="cumprod"),
    **_each(_trailing_norm, LayerNormalization="layer_norm", RMSNormalization="rms_norm"),
    **_each(_conv, Conv="conv2d", ConvTranspose="conv_transpose2d"),
    **_each(_quantise, QuantizeLinear="quantize", DequantizeLinear="dequantize"),
    "Attention": _attention,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "Cast": _cast,
    "CastLike": _cast,
    "Clip": _clip,
    "Concat": _concat,
    "Expand": _expand,
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "Gemm": _gemm,
    "GlobalAveragePool": _global_average_pool,
    "Greater": _greater,
    "GroupNormalization": _group_norm,
    "InstanceNormalization": _instance_norm,
    "LeakyRelu": _leaky_relu,
    "LogCumSumExp": partial(_same_attrs, "logcumsumexp", axis=0),
    "MaxPool": _max_pool,
    "Mod": _mod,
    "Pad": _pad,
    "Reshape": _reshape,
    "Resize": _resize,
    "RotaryEmbedding": _rope,
    "ScatterElements": _scatter,
    "Slice": _slice,
    "SoftmaxCrossEntropyLoss": _cross_entropy,
    "Split": _split,
    "TopK": _topk,
    "Transpose": _transpose,
    "Trilu": _trilu,
    "Where": _where,
}
