"""The ops of PyTorch's layers and losses."""

from functools import partial
from typing import Any

import torch

from optest._tools.models.uses import Rule, Use, same_names, with_rank

_REDUCTIONS = ("none", "mean", "sum")


def _taken(call: Any, names: str) -> dict[str, Any]:
    return {name: getattr(call, name) for name in names.split() if hasattr(call, name)}


def _row_norm(op: str, call: Any) -> Use:
    eps = torch.finfo(call.input.dtype).eps if call.eps is None else call.eps
    given = {"x": call.input, **_taken(call, "weight bias"), "eps": eps}
    if (count := len(call.normalized_shape)) > 1:
        given = {name: one.flatten(-count) if torch.is_tensor(one) else one for name, one in given.items()}
    return op, given


def _batch_norm(call: Any) -> Use:
    given = {"x": call.input, **_taken(call, "weight bias eps")}
    if not call.training:
        return "batch_norm", given | {"mean": call.running_mean, "var": call.running_var}
    if call.running_mean is None:
        return "batch_norm", given
    return "batch_norm_training", given | _taken(call, "running_mean running_var momentum")


def _instance_norm(call: Any) -> Use:
    given = {"x": call.input, **_taken(call, "weight bias eps")}
    return ("instance_norm", given) if call.running_mean is None else None


def _group_norm(call: Any) -> Use:
    return "group_norm", {"x": call.input, "groups": call.num_groups, **_taken(call, "weight bias eps")}


def _windowed(op: str, call: Any) -> Use:
    """The op's name has its number of spatial axes, unless it is unfold."""
    image = call.input if hasattr(call, "input") else call.self
    given = {name: _one_or_each(one) for name, one in vars(call).items() if one is not image}
    return op, given | {"x": with_rank(image, 2 + next((int(one) for one in op if one.isdigit()), 2))}


def _attention(call: Any) -> Use:
    tensors = {"q": call.query, "k": call.key, "v": call.value, "mask": call.attn_mask}
    if call.dropout_p or call.query.ndim > 4 or call.query.shape[:-3] != call.key.shape[:-3]:
        return None
    given = {name: one if one is None else with_rank(one, 4) for name, one in tensors.items()}
    return "attention", given | {"causal": call.is_causal, "scale": call.scale}


def _loss(op: str, call: Any) -> Use:
    given = _taken(call, "target weight ignore_index label_smoothing delta log_target")
    scores = "logits" if op == "cross_entropy" else "x"
    return op, {scores: call.self, **given, "reduction": _REDUCTIONS[call.reduction]}


def _cross_entropy(call: Any) -> Use:
    return None if call.self.ndim != 2 or call.target.is_floating_point() else _loss("cross_entropy", call)


def _embedding(call: Any) -> Use:
    padding = None if call.padding_idx < 0 else call.padding_idx
    given = _taken(call, "weight sparse scale_grad_by_freq")
    return "embedding", {"x": call.indices, "padding_idx": padding, **given}


def _resize(mode: str, antialias: bool | None, call: Any) -> Use:
    x, size = call.input, call.result.shape[2:]
    scaled = zip(call.scale_factors or (), x.shape[2:], size, strict=False)
    if any(scale * old != new for scale, old, new in scaled):
        return None
    given = {"x": x, "size": list(size), "mode": mode, "antialias": antialias}
    return "interpolate", given | _taken(call, "align_corners")


def _one_or_each(value: Any) -> Any:
    return value if not isinstance(value, list) else value[0] if len(set(value)) == 1 else value or None


RULES: dict[str, Rule] = {
    **same_names(_row_norm, "layer_norm rms_norm"),
    **same_names(_windowed, "conv1d conv2d conv3d conv_transpose1d conv_transpose2d adaptive_avg_pool2d"),
    **same_names(_windowed, "max_pool1d max_pool2d max_pool3d avg_pool1d avg_pool2d avg_pool3d"),
    **same_names(_loss, "mse_loss l1_loss huber_loss kl_div binary_cross_entropy"),
    **{f"upsample_{mode}2d": partial(_resize, mode, None) for mode in ("nearest", "bilinear")},
    **{f"_upsample_{mode}2d_aa": partial(_resize, mode, True) for mode in ("bilinear", "bicubic")},
    "upsample_bicubic2d": partial(_resize, "bicubic", False),
    "max_pool2d_with_indices": partial(_windowed, "max_pool2d_with_indices"),
    "im2col": partial(_windowed, "unfold"),
    "nll_loss_nd": partial(_loss, "nll_loss"),
    "linear": lambda call: ("linear", {"x": call.input, "weight": call.weight, "bias": call.bias}),
    "dropout": lambda call: ("dropout", {"x": call.input, "p": call.p}) if call.train and call.p else None,
    "batch_norm": _batch_norm,
    "instance_norm": _instance_norm,
    "group_norm": _group_norm,
    "scaled_dot_product_attention": _attention,
    "cross_entropy_loss": _cross_entropy,
    "embedding": _embedding,
}
