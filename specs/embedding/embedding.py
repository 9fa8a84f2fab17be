from typing import Any

import numpy as np


def _norms(x: np.ndarray, weight: np.ndarray, norm_type: float) -> np.ndarray:
    """As a column, with 0 for the rows that x does not name."""
    norms = np.zeros((len(weight), 1))
    if weight.size:
        rows = np.unique(x % len(weight))
        norms[rows] = np.linalg.norm(weight[rows], norm_type, axis=1, keepdims=True)
    return norms


def _renorm(x: np.ndarray, weight: np.ndarray, max_norm: float, norm_type: float) -> np.ndarray:
    """Returns a mask of what is unspecified."""
    norms = _norms(x, weight, norm_type)
    is_open = np.isnan(weight).any(axis=1, keepdims=True) & (norms != 0) & (norm_type != 2)
    weight[...] = np.where(norms > max_norm, weight * (max_norm / (norms + 1e-7)), weight)
    return np.broadcast_to(is_open, weight.shape)


def embedding_renorm_(x: np.ndarray, weight: np.ndarray, *, max_norm: float, norm_type: float) -> np.ndarray:
    return np.ma.array(weight, mask=_renorm(x, weight, max_norm, norm_type))


def kept_rows(x: np.ndarray, weight: np.ndarray, *, max_norm: float | None, norm_type: float) -> Any:
    """Rows that are clearly within the limit. Nearer to it, rounding decides, unless the norm is exact."""
    margin = 0 if norm_type in (0, np.inf, -np.inf) else 0.02
    return max_norm is None or ~(_norms(x, weight, norm_type) > max_norm * (1 - margin))


def norms_in_range(
    rng: Any, inputs: dict[str, Any], attrs: dict[str, Any], case_dtype: np.dtype
) -> dict[str, Any]:
    if attrs["max_norm"] is None or case_dtype != np.float16:
        return {}
    weight = inputs["weight"]
    largest = np.abs(weight).sum(axis=1, where=np.isfinite(weight)).max(initial=0)
    return {"weight": weight * 2**13 / largest} if largest > 2**13 else {}


def embedding(
    x: np.ndarray, weight: np.ndarray, *, padding_idx: int | None, max_norm: float | None, norm_type: float
) -> np.ndarray:
    if max_norm:
        _renorm(x, weight, max_norm, norm_type)
    if padding_idx is None:
        return weight[x]
    return np.where((x == padding_idx % len(weight))[..., None], 0, weight[x])


def embedding_grad(
    dout: np.ndarray,
    x: np.ndarray,
    weight: np.ndarray,
    *,
    padding_idx: int | None,
    max_norm: float | None,
    scale_grad_by_freq: bool,
) -> dict[str, np.ndarray] | None:
    if not max_norm and not scale_grad_by_freq:
        return None
    total = np.zeros_like(weight)
    np.add.at(total, x, dout)
    if padding_idx is not None:
        total[padding_idx] = 0
    counts = np.bincount(x.ravel(), minlength=len(weight))[:, None]
    return {"weight": total / np.maximum(counts, 1) if scale_grad_by_freq else total}
