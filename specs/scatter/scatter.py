from typing import Any

import numpy as np

from optest.specs.indexing.indexing import gather
from optest.specs.scatter.places import assert_one_won, combined, counts, overwritten

_COMBINE = {"sum": np.add, "mean": np.add, "prod": np.multiply, "amax": np.maximum, "amin": np.minimum}
_SAFE_BINADES = 120  # Within float32's range, in which even half types are multiplied.


def _places(x: np.ndarray, index: np.ndarray, axis: int) -> np.ndarray:
    """Where each element of src goes, in x made flat."""
    return gather(np.arange(x.size).reshape(x.shape), index, axis=axis).reshape(-1)


def scatter(x: np.ndarray, index: np.ndarray, src: np.ndarray, *, axis: int) -> np.ndarray:
    return overwritten(x, _places(x, index, axis), src)


def one_wins(out: np.ndarray, x: np.ndarray, index: np.ndarray, src: np.ndarray, *, axis: int) -> None:
    assert_one_won(out, _places(x, index, axis), src)


def each_place_once(
    rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]
) -> dict[str, Any]:
    order = rng.random(inputs["x"].shape).argsort(attrs["axis"])
    return {"index": order[tuple(map(slice, inputs["index"].shape))]}


def scatter_add(x: np.ndarray, index: np.ndarray, src: np.ndarray, *, axis: int) -> np.ndarray:
    return combined(np.add, x, _places(x, index, axis), src)


def scatter_reduce(
    x: np.ndarray, index: np.ndarray, src: np.ndarray, *, axis: int, reduce: str, include_self: bool
) -> Any:
    places, start = _places(x, index, axis), x.copy()
    if not include_self:
        # A maximum or a minimum can start from any one of its own terms.
        start.flat[places] = {"sum": 0, "mean": 0, "prod": 1}.get(reduce, src)
    out = combined(_COMBINE[reduce], start, places, src)
    if reduce == "mean":
        return out / np.maximum(counts(x, places) + include_self, 1)
    if reduce == "prod" and x.dtype.kind in "fc":
        return np.ma.array(out, mask=_may_leave_range(start, places, src))
    return out


def _may_leave_range(start: np.ndarray, places: np.ndarray, src: np.ndarray) -> np.ndarray:
    """Whether some order of multiplying overflows or underflows on the way."""
    first, rest = (np.nan_to_num(np.log2(np.abs(factors)), posinf=0, neginf=0) for factors in (start, src))
    rise, fall = (combined(np.add, (s * first).clip(0), places, (s * rest).clip(0)) for s in (1, -1))
    return np.maximum(rise, fall) > _SAFE_BINADES


def most_terms(x: np.ndarray, index: np.ndarray, src: np.ndarray, *, axis: int) -> int:
    return 1 + counts(x, _places(x, index, axis)).max(initial=0)


def untouched(x: np.ndarray, index: np.ndarray, src: np.ndarray, *, axis: int, **attrs: Any) -> Any:
    """The elements that are only copied or selected."""
    return attrs.get("reduce") in ("amax", "amin") or counts(x, _places(x, index, axis)) == 0
