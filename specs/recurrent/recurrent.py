import numpy as np


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def _linear(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
    return x @ weight.T if bias is None else x @ weight.T + bias


def _by_step(x: np.ndarray, batch_first: bool, reverse: bool) -> np.ndarray:
    """A view of the steps, in the order in which they are taken."""
    return (x.swapaxes(0, 1) if batch_first else x)[:: -1 if reverse else 1]


def lstm(
    x: np.ndarray,
    h0: np.ndarray,
    c0: np.ndarray,
    weight_ih: np.ndarray,
    weight_hh: np.ndarray,
    bias_ih: np.ndarray | None,
    bias_hh: np.ndarray | None,
    *,
    batch_first: bool,
    reverse: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    out, h, c = np.empty((*x.shape[:2], h0.shape[1])), h0, c0
    for t, inflow in enumerate(_by_step(_linear(x, weight_ih, bias_ih), batch_first, reverse)):
        i, f, g, o = np.split(inflow + _linear(h, weight_hh, bias_hh), 4, 1)
        c = _sigmoid(f) * c + _sigmoid(i) * np.tanh(g)
        h = _by_step(out, batch_first, reverse)[t] = _sigmoid(o) * np.tanh(c)
    return out, h, c


def gru(
    x: np.ndarray,
    h0: np.ndarray,
    weight_ih: np.ndarray,
    weight_hh: np.ndarray,
    bias_ih: np.ndarray | None,
    bias_hh: np.ndarray | None,
    *,
    batch_first: bool,
    reverse: bool,
) -> tuple[np.ndarray, np.ndarray]:
    out, h = np.empty((*x.shape[:2], h0.shape[1])), h0
    for t, inflow in enumerate(_by_step(_linear(x, weight_ih, bias_ih), batch_first, reverse)):
        (xr, xz, xn), (hr, hz, hn) = np.split(inflow, 3, 1), np.split(_linear(h, weight_hh, bias_hh), 3, 1)
        z, n = _sigmoid(xz + hz), np.tanh(xn + _sigmoid(xr + hr) * hn)
        h = _by_step(out, batch_first, reverse)[t] = (1 - z) * n + z * h
    return out, h
