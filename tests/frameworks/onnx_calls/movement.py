"""Ops that make, rearrange and index tensors."""

import numpy as np

from .terms import Call, each, needs


def _gather_elements(out, x, index, *, axis=0):
    return Call("gather", [x, index % x.shape[axis]], {"axis": axis}, out)


def _gather(out, x, index, *, axis=0):
    selected = out.reshape(*x.shape[:axis], index.size, *x.shape[axis + 1 :])
    return Call("index_select", [x, index.reshape(-1) % x.shape[axis]], {"axis": axis}, selected)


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


def _concat(out, *xs, axis):
    return Call("concat", [list(xs)], {"axis": axis}, out)


def _split(outputs, x, sections=None, *, axis=0, num_outputs=None):
    sections = [part.shape[axis] for part in outputs] if sections is None else sections
    return Call("split", [x], {"sections": sections, "axis": axis}, outputs)


def _gather_nd(out, x, index, *, batch_dims=0):
    extents = x.shape[batch_dims:][: index.shape[-1]]
    return Call("gather_nd", [x, index % np.array(extents)], {"batch_dims": batch_dims}, out)


def _scatter(out, x, index, src, *, axis=0, reduction="none"):
    inputs = [x, index % x.shape[axis], src]
    if reduction in ("none", "add"):
        return Call("scatter" if reduction == "none" else "scatter_add", inputs, {"axis": axis}, out)
    needs(reduction != "mean" or x.dtype.kind == "f")  # The mean of integers is unspecified.
    reduce = {"mul": "prod", "max": "amax", "min": "amin"}.get(reduction, reduction)
    return Call("scatter_reduce", inputs, {"axis": axis, "reduce": reduce}, out)


def _scatter_nd(out, x, index, values, *, reduction="none"):
    needs(reduction in ("none", "add"))
    indices = list(np.moveaxis(index, -1, 0))
    return Call("index_put", [x, indices, values], {"accumulate": reduction == "add"}, out)


def _compress(out, x, mask):
    return Call("masked_select", [x.ravel()[: len(mask)], mask], {}, out)


def _nonzero(out, x):
    return Call("nonzero", [x], {}, list(out))


def _unique(outputs, x):
    values, _, inverse, counts = outputs
    return Call("unique", [x], {}, (values, inverse.reshape(x.shape), counts))


def _one_hot(out, x, depth, values, *, axis=-1):
    needs(((x >= 0) & (x < depth)).all())
    is_hot = np.moveaxis(out == values[1], axis, -1)
    return Call("one_hot", [x.astype(np.int64)], {"num_classes": int(depth)}, is_hot.astype(np.int64))


def _range(out, start, stop, step):
    bounds = {"start": start.item(), "stop": stop.item(), "step": step.item()}
    return Call("arange", [], bounds | {"dtype": out.dtype}, out)


def _trilu(out, x, k=0, *, upper=1):
    return Call("triu" if upper else "tril", [x], {"diagonal": k}, out)


def _tile(out, x, repeats):
    return Call("tile", [x], {"repetitions": repeats}, out)


def _shuffle(op, out, x, *, blocksize, mode="DCR"):
    needs(mode == "CRD")
    return Call(op, [x], {"upscale_factor" if op == "pixel_shuffle" else "downscale_factor": blocksize}, out)


TRANSLATORS = {
    **each(_shuffle, DepthToSpace="pixel_shuffle", SpaceToDepth="pixel_unshuffle"),
    "Compress": _compress,
    "Concat": _concat,
    "Expand": _expand,
    "Gather": _gather,
    "GatherElements": _gather_elements,
    "GatherND": _gather_nd,
    "NonZero": _nonzero,
    "OneHot": _one_hot,
    "Pad": _pad,
    "Range": _range,
    "Reshape": _reshape,
    "ScatterElements": _scatter,
    "ScatterND": _scatter_nd,
    "Slice": _slice,
    "Split": _split,
    "Tile": _tile,
    "Transpose": _transpose,
    "Trilu": _trilu,
    "Unique": _unique,
}
