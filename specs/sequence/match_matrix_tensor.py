import numpy as np

from optest import Ragged


def match_matrix_tensor(x: Ragged, y: Ragged, w: np.ndarray) -> tuple[Ragged, np.ndarray]:
    projected = np.tensordot(x.data, w, 1)
    pairs = zip(_sequences(projected, x.lengths), _sequences(y.data, y.lengths), strict=True)
    blocks = [(left.transpose(1, 0, 2) @ right.T).ravel() for left, right in pairs]
    out = np.concatenate([np.empty(0), *blocks])
    return Ragged(out[:, None], map(len, blocks)), projected.reshape(-1, 1)


def _sequences(rows: np.ndarray, lengths: tuple[int, ...]) -> list[np.ndarray]:
    return [rows[end - length : end] for length, end in zip(lengths, np.cumsum(lengths), strict=True)]
