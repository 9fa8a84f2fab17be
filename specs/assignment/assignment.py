from typing import Any

import numpy as np

from optest.specs.scatter.places import assert_one_won, combined, counts, overwritten
from optest.specs.unary.cast import cast

Indices = list[np.ndarray]


def copy_(x: np.ndarray, src: np.ndarray, *, input_dtypes: dict[str, np.dtype]) -> Any:
    whole = np.broadcast_to(src, x.shape)
    return whole if input_dtypes["x"] == input_dtypes["src"] else cast(whole, dtype=input_dtypes["x"])


def slice_scatter(
    x: np.ndarray, src: np.ndarray, *, axis: int, start: int | None, stop: int | None, step: int
) -> np.ndarray:
    x.swapaxes(0, axis)[start:stop:step] = src.swapaxes(0, axis)
    return x


def _places(x: np.ndarray, indices: Indices) -> np.ndarray:
    """In x made flat, and shaped as x[indices]."""
    named: Any = (*indices, ...)
    return np.arange(x.size).reshape(x.shape)[named]


def index_put(x: np.ndarray, indices: Indices, values: np.ndarray, *, accumulate: bool) -> np.ndarray:
    places = _places(x, indices)
    sent = places.reshape(-1), np.broadcast_to(values, places.shape)
    return combined(np.add, x, *sent) if accumulate else overwritten(x, *sent)


def one_wins(
    out: np.ndarray, x: np.ndarray, indices: Indices, values: np.ndarray, *, accumulate: bool
) -> None:
    if not accumulate:
        places = _places(x, indices)
        assert_one_won(out, places.reshape(-1), np.broadcast_to(values, places.shape))


def only_moved(x: np.ndarray, indices: Indices, values: np.ndarray, *, accumulate: bool) -> Any:
    return not accumulate or counts(x, _places(x, indices).reshape(-1)) == 0


def most_terms(x: np.ndarray, indices: Indices, values: np.ndarray, *, accumulate: bool) -> int:
    return 1 + counts(x, _places(x, indices).reshape(-1)).max(initial=0) if accumulate else 1


def each_row_once(rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    return {"indices": [rng.permutation(len(inputs["x"]))[: len(inputs["indices"][0])]]}
