"""Norms, losses, attention, and ops on windows of images."""

import math

import numpy as np

from .terms import Call, each, needs


def _trailing_norm(op, out, x, *parameters, axis=-1, epsilon=1e-5):
    rows = (*x.shape[:axis], -1)
    inputs = [x.reshape(rows), *(parameter.reshape(-1) for parameter in parameters)]
    return Call(op, inputs, {"eps": epsilon}, out.reshape(rows))


def _group_norm(out, x, weight, bias, *, num_groups, epsilon=1e-5):
    return Call("group_norm", [x, weight, bias], {"groups": num_groups, "eps": epsilon}, out)


def _batch_norm(out, x, weight, bias, mean, var, *, epsilon=1e-5, training_mode=0):
    statistics = [None, None] if training_mode else [mean, var]
    return Call("batch_norm", [x, *statistics, weight, bias], {"eps": epsilon}, out)


def _cross_entropy(out, logits, target, weight=None, *, reduction="mean", ignore_index=-100):
    inputs = [np.moveaxis(logits, 1, -1).reshape(-1, logits.shape[1]), target.reshape(-1), weight]
    attrs = {"reduction": reduction, "ignore_index": ignore_index}
    return Call("cross_entropy", inputs, attrs, out.reshape(-1) if reduction == "none" else out)


def _by_head(x, heads):
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


def _rope(out, x, cos, sin, positions=None, *, interleaved=0, num_heads=0):
    """Each sample has its own positions, so the samples are laid end to end as one."""
    x, out = (np.concatenate(_by_head(array, num_heads), axis=1)[None] for array in (x, out))
    tables = [np.concatenate(table if positions is None else table[positions]) for table in (cos, sin)]
    return Call("rope", [x, *tables], {"interleaved": bool(interleaved)}, out)


def _global_average_pool(out, x):
    return Call("adaptive_avg_pool2d", [x], {"output_size": 1}, out)


def _instance_norm(out, x, weight, bias, *, epsilon=1e-5):
    return Call("instance_norm", [x, weight, bias], {"eps": epsilon}, out)


def _nll_loss(out, x, target, weight=None, *, reduction="mean", ignore_index=-100):
    return Call("nll_loss", [x, target, weight], {"reduction": reduction, "ignore_index": ignore_index}, out)


def _attention(out, q, k, v, mask=None, *, is_causal=0, scale=None, softcap=0, **rest):
    q_heads, kv_heads = rest.pop("q_num_heads", 0), rest.pop("kv_num_heads", 0)
    window = rest.pop("left_window_size", -1), rest.pop("right_window_size", -1)
    needs(not rest)
    inputs = [_by_head(q, q_heads), _by_head(k, kv_heads), _by_head(v, kv_heads), mask]
    attrs = {"causal": bool(is_causal), "scale": scale, "softcap": softcap or None, "window": window}
    return Call("attention", inputs, attrs, _by_head(out, q_heads))


def _causal_conv(out, x, weight, bias=None, *, activation="none"):
    attrs = {"activation": None if activation == "none" else "silu"}
    return Call("causal_conv1d", [x, weight[:, 0], bias], attrs, out)


def _window(x, pads=(0, 0), strides=1, auto_pad="VALID"):
    needs(x.ndim <= 5 and x.dtype.kind == "f")
    if auto_pad.startswith("SAME"):
        return {"auto_pad": auto_pad.lower(), "stride": strides}
    before, after = (tuple(np.broadcast_to(half, x.ndim - 2)) for half in np.split(np.array(pads), 2))
    return {"padding": before, "stride": strides} | ({} if before == after else {"padding_end": after})


def _conv(op, out, x, weight, bias=None, *, kernel_shape=None, dilations=1, group=1, **window):
    needs("output_shape" not in window)
    attrs = {"output_padding": window.pop("output_padding")} if "output_padding" in window else {}
    attrs |= {"dilation": dilations, "groups": group, **_window(x, **window)}
    needs(op == "conv" or (x.ndim < 5 and not attrs.keys() & {"auto_pad", "padding_end"}))
    return Call(f"{op}{x.ndim - 2}d", [x, weight, bias], attrs, out)


def _max_pool(out, x, *, kernel_shape, dilations=1, ceil_mode=0, storage_order=0, **window):
    attrs = {"kernel_size": kernel_shape, "dilation": dilations, "ceil_mode": bool(ceil_mode)}
    return Call(f"max_pool{x.ndim - 2}d", [x], attrs | _window(x, **window), out)


def _average_pool(out, x, *, kernel_shape, ceil_mode=0, count_include_pad=0, **window):
    needs("dilations" not in window)
    flags = {"ceil_mode": bool(ceil_mode), "count_include_pad": bool(count_include_pad)}
    attrs = {"kernel_size": kernel_shape, **flags, **_window(x, **window)}
    return Call(f"avg_pool{x.ndim - 2}d", [x], attrs, out)


def _fold(out, x, size, kernel, *, strides=1, pads=(0, 0, 0, 0), dilations=1):
    needs(len(size) == 2 and pads[:2] == pads[2:])
    window = {"kernel_size": kernel, "stride": strides, "padding": pads[:2], "dilation": dilations}
    return Call("fold", [x], {"output_size": size, **window}, out)


def _resize(out, x, roi=None, scales=None, sizes=None, *, mode="nearest", axes=None, **mapping):
    antialias = bool(mapping.pop("antialias", 0))
    if mode == "cubic":  # The coefficient and the treatment of the edges go with antialias.
        cubic = mapping.pop("cubic_coeff_a", -0.75), mapping.pop("exclude_outside", 0)
        needs(cubic == ((-0.5, 1) if antialias else (-0.75, 0)))
    else:
        needs(mapping.pop("exclude_outside", 0) == antialias)
    is_aligned = mapping == {"coordinate_transformation_mode": "align_corners"}
    is_floored = mapping == {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    is_enlarged_evenly = not mapping and not np.remainder(out.shape, x.shape).any()
    needs(is_floored or is_enlarged_evenly if mode == "nearest" else is_aligned or not mapping)
    attrs = {"mode": mode if mode == "nearest" else f"bi{mode}", "align_corners": is_aligned}
    if scales is None or math.isclose(scales.prod() * x.size, out.size):
        return Call("interpolate", [x], attrs | {"size": out.shape[2:], "antialias": antialias}, out)
    needs(not (is_aligned or axes))  # ONNX aligns the corners of a size that is not rounded down.
    scaled = {"size": None, "scale_factor": scales[2:].tolist(), "antialias": antialias}
    return Call("interpolate", [x], attrs | scaled, out)


def _grid_sample(out, x, grid, *, mode="linear", padding_mode="zeros", align_corners=0):
    needs(x.ndim == 4)
    attrs = {"mode": mode if mode == "nearest" else f"bi{mode}", "align_corners": bool(align_corners)}
    return Call("grid_sample", [x, grid], attrs | {"padding_mode": padding_mode}, out)


def _roi_align(out, x, corners, images, *, sampling_ratio=0, spatial_scale=1, **rest):
    needs("mode" not in rest)
    attrs = {"output_size": out.shape[2:], "sampling_ratio": sampling_ratio, "spatial_scale": spatial_scale}
    is_aligned = rest.get("coordinate_transformation_mode") != "output_half_pixel"
    boxes = np.column_stack([images.astype(x.dtype), corners])
    return Call("roi_align", [x, boxes], attrs | {"aligned": is_aligned}, out)


def _nms(out, boxes, scores, most, iou_threshold, least_score):
    needs(scores.shape[:2] == (1, 1) and (boxes[..., :2] <= boxes[..., 2:]).all())
    needs(len(out) < most and least_score < scores.min())
    return Call("nms", [boxes[0], scores[0, 0]], {"iou_threshold": iou_threshold.item()}, out[:, 2])


TRANSLATORS = {
    **each(_trailing_norm, LayerNormalization="layer_norm", RMSNormalization="rms_norm"),
    **each(_conv, Conv="conv", ConvTranspose="conv_transpose"),
    "Attention": _attention,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "CausalConvWithState": _causal_conv,
    "Col2Im": _fold,
    "GlobalAveragePool": _global_average_pool,
    "GridSample": _grid_sample,
    "GroupNormalization": _group_norm,
    "InstanceNormalization": _instance_norm,
    "MaxPool": _max_pool,
    "NegativeLogLikelihoodLoss": _nll_loss,
    "NonMaxSuppression": _nms,
    "Resize": _resize,
    "RoiAlign": _roi_align,
    "RotaryEmbedding": _rope,
    "SoftmaxCrossEntropyLoss": _cross_entropy,
}
