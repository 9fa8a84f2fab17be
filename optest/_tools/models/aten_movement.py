"""PyTorch's ops that make, copy, rearrange and index tensors."""

from functools import partial
from typing import Any

import torch

from optest._libraries.torch_tensors import name_of_dtype
from optest._tools.models.uses import Rule, Use, plain, same_names

_RESHAPES = ("view", "reshape", "view_as", "reshape_as", "flatten", "unflatten", "squeeze", "unsqueeze")


def _filled(call: Any, value: Any) -> Use:
    if torch.is_tensor(value):
        return "copy_", {"x": call.result, "src": value}
    return "constant_", {"x": call.result, "val": float(value)}


def _arange(call: Any) -> Use:
    bounds = {"start": getattr(call, "start", 0), "stop": call.end, "step": getattr(call, "step", 1)}
    return "arange", bounds | {"dtype": name_of_dtype(call.result.dtype)}


def _linspace(call: Any) -> Use:
    bounds = {"start": call.start, "stop": call.end, "num": call.steps}
    return "linspace", bounds | {"dtype": name_of_dtype(call.result.dtype)}


def _copy(call: Any) -> Use:
    if call.result.dtype != call.self.dtype:
        return "cast", {"x": call.self, "dtype": name_of_dtype(call.result.dtype)}
    is_view = torch._C._is_alias_of(call.result, call.self)
    return None if is_view else ("copy_", {"x": call.result, "src": call.self})


def _transpose(call: Any) -> Use:
    order = list(getattr(call, "dims", range(call.self.ndim)))
    first, second = getattr(call, "dim0", 0), getattr(call, "dim1", -1)
    if order and not hasattr(call, "dims"):
        order[first], order[second] = order[second], order[first]
    return "transpose", {"x": call.self, "perm": [axis % len(order) for axis in order]}


def _slice(call: Any) -> Use:
    start, stop, step = slice(call.start, call.end, call.step).indices(call.self.shape[call.dim])
    return "slice", {"x": call.self, "axis": call.dim, "start": start, "stop": stop, "step": step}


def _split(call: Any) -> Use:
    sections = [one.shape[call.dim] for one in call.result]
    return "split", {"x": call.self, "axis": call.dim, "sections": sections}


def _concat(call: Any) -> Use:
    return "concat", {"xs": [one for one in call.tensors if one.shape != (0,)], "axis": call.dim}


def _pad(call: Any) -> Use:
    pairs = [call.pad[at : at + 2] for at in range(0, len(call.pad), 2)][::-1]
    widths = [0] * (2 * call.self.ndim - len(call.pad)) + [width for pair in pairs for width in pair]
    given = {"x": call.self, "widths": widths, "mode": call.mode, "value": call.value or 0}
    return ("pad", given) if min(widths, default=0) >= 0 else None


def _index(call: Any) -> Use:
    """x[i, j] gathers at coordinates, once the indexed axes are the first."""
    axes = [axis for axis, one in enumerate(call.indices) if one is not None]
    indices = [call.indices[axis] for axis in axes]
    if any(one.dtype in (torch.bool, torch.uint8) for one in indices):
        is_whole = indices[0].shape == call.self.shape
        return ("masked_select", {"x": call.self, "mask": indices[0]}) if is_whole else None
    shape = (*torch.broadcast_shapes(*(one.shape for one in indices)), len(axes))
    coordinates = torch.empty(shape, dtype=indices[0].dtype, device="meta")
    return "gather_nd", {"x": call.self.movedim(axes, list(range(len(axes)))), "index": coordinates}


def _index_put(call: Any) -> Use:
    if len(call.indices) > 1 or call.indices[0].dtype in (torch.bool, torch.uint8):
        return None
    return plain("index_put", call, indices="indices", values="values", accumulate="accumulate")


def _scatter(op: str, call: Any) -> Use:
    return None if hasattr(call, "reduce") else plain(op, call, axis="dim", index="index", src="src")


RULES: dict[str, Rule] = {
    **dict.fromkeys(["zeros", "zeros_like", "new_zeros", "zero"], lambda call: _filled(call, 0)),
    **dict.fromkeys(["ones", "ones_like", "new_ones"], lambda call: _filled(call, 1)),
    **dict.fromkeys(["full", "full_like", "new_full"], lambda call: _filled(call, call.fill_value)),
    **dict.fromkeys(["to", "_to_copy", "type_as", "clone", "contiguous"], _copy),
    **dict.fromkeys(["transpose", "permute", "t"], _transpose),
    **dict.fromkeys(["split", "split_with_sizes", "chunk"], _split),
    **dict.fromkeys(["cat", "concat"], _concat),
    **dict.fromkeys(_RESHAPES, lambda call: ("reshape", {"x": call.self, "shape": list(call.result.shape)})),
    **same_names(plain, "gather index_select", axis="dim", index="index"),
    **same_names(plain, "tril triu", diagonal="diagonal"),
    **same_names(_scatter, "scatter scatter_add"),
    "fill": lambda call: _filled(call, call.value),
    "scalar_tensor": lambda call: _filled(call, call.s),
    "arange": _arange,
    "linspace": _linspace,
    "copy": partial(plain, "copy_", src="src"),
    "expand": lambda call: ("broadcast_to", {"x": call.self, "shape": list(call.result.shape)}),
    "stack": lambda call: ("stack", {"xs": call.tensors, "axis": call.dim}),
    "repeat": partial(plain, "tile", repetitions="repeats"),
    "tile": partial(plain, "tile", repetitions="dims"),
    "flip": partial(plain, "flip", axis="dims"),
    "roll": lambda call: ("roll", {"x": call.self, "shift": call.shifts, "axis": call.dims or None}),
    "pixel_shuffle": partial(plain, "pixel_shuffle", upscale_factor="upscale_factor"),
    "pixel_unshuffle": partial(plain, "pixel_unshuffle", downscale_factor="downscale_factor"),
    "masked_fill": partial(plain, "masked_fill", mask="mask", value="value"),
    "masked_select": partial(plain, "masked_select", mask="mask"),
    "index_add": partial(plain, "index_add", axis="dim", index="index", source="source", alpha="alpha"),
    "nonzero": partial(plain, "nonzero"),
    "multinomial": partial(plain, "multinomial", num_samples="num_samples", replacement="replacement"),
    "index": _index,
    "index_put": _index_put,
    "slice": _slice,
    "pad": _pad,
}
