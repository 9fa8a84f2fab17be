import numpy as np

from optest.specs.convolution.geometry import Pair, pair


def adaptive_avg_pool2d(x: np.ndarray, *, output_size: Pair) -> np.ndarray:
    for windows in pair(output_size):
        x = x.swapaxes(2, 3)
        edges = np.arange(windows + 1) * x.shape[3]
        starts, stops = edges[:-1] // windows, -(-edges[1:] // windows)
        taps = starts + np.arange((stops - starts).max())[:, None]
        x = np.where(taps < stops, x.take(taps, 3, mode="clip"), 0).sum(3) / (stops - starts)
    return x


def adaptive_window_size(x: np.ndarray, *, output_size: Pair) -> int:
    return (x.shape[2:] // pair(output_size) + 2).prod()
