import numpy as np

from optest import Ragged


def _weighted(rows: np.ndarray, per_sample_weights: np.ndarray | None) -> np.ndarray:
    return rows if per_sample_weights is None else rows * per_sample_weights[:, None]


def embedding_bag(
    x: Ragged, weight: np.ndarray, per_sample_weights: np.ndarray | None = None, *, mode: str
) -> np.ndarray:
    lengths = np.array(x.lengths, int)
    out, starts = np.zeros((len(lengths), weight.shape[1])), lengths.cumsum() - lengths
    combine = np.maximum if mode == "max" else np.add
    out[lengths > 0] = combine.reduceat(_weighted(weight[x.data], per_sample_weights), starts[lengths > 0])
    return out / np.maximum(lengths, 1)[:, None] if mode == "mean" else out


def gradient(
    dout: np.ndarray,
    x: Ragged,
    weight: np.ndarray,
    per_sample_weights: np.ndarray | None = None,
    *,
    mode: str,
    scale_grad_by_freq: bool,
) -> dict[str, np.ndarray] | None:
    if not scale_grad_by_freq:
        return None
    lengths = np.array(x.lengths, int)
    divisors = np.bincount(x.data)[x.data] * (lengths.repeat(lengths) if mode == "mean" else 1)
    total = np.zeros_like(weight)
    np.add.at(total, x.data, _weighted(dout.repeat(lengths, 0), per_sample_weights) / divisors[:, None])
    return {"weight": total}


def longest_bag(x: Ragged, *_: np.ndarray | None) -> int:
    return max(x.lengths, default=1)


def gradient_terms(x: Ragged, weight: np.ndarray, per_sample_weights: np.ndarray | None = None) -> int:
    return x.data.size if per_sample_weights is None else max(x.data.size, weight.shape[1])
