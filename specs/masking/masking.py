from typing import Any

import numpy as np


def masked_fill(x: np.ndarray, mask: np.ndarray, *, value: float) -> np.ndarray:
    x[np.broadcast_to(mask, x.shape)] = value
    return x


def masked_select(x: np.ndarray, mask: np.ndarray) -> np.ndarray:
    shape = np.broadcast_shapes(x.shape, mask.shape)
    return np.broadcast_to(x, shape)[np.broadcast_to(mask, shape)]


def masked_scatter(x: np.ndarray, mask: np.ndarray, source: np.ndarray) -> np.ndarray:
    chosen = np.broadcast_to(mask, x.shape)
    x[chosen] = source.reshape(-1)[: int(chosen.sum())]
    return x


def nonzero(x: np.ndarray) -> list[np.ndarray]:
    return list(np.nonzero(x))


def with_zeros(rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    """Most classes of data have none. Some are -0, and a complex number may lose one part alone."""
    x = inputs["x"]
    for part in (x.real, x.imag) if np.iscomplexobj(x) else (x,):
        part[(rng.random(x.shape) < 0.5) & np.isfinite(part)] *= part.dtype.type(0)
    return {"x": x}


def true_at_the_end(
    rng: np.random.Generator, inputs: dict[str, Any], attrs: dict[str, Any]
) -> dict[str, Any]:
    inputs["x"][-9:] = True
    return {"x": inputs["x"]}
