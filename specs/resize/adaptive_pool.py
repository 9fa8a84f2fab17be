import numpy as np

from optest.specs.convolution.geometry import PerAxis, per_axis


def adaptive_avg_pool2d(x: np.ndarray, *, output_size: PerAxis) -> np.ndarray:
    for windows in per_axis(output_size, x):
        x = x.swapaxes(2, 3)
        edges = np.arange(windows + 1) * x.shape[3]
        starts, stops = edges[:-1] // windows, -(-edges[1:] // windows)
        taps = starts + np.arange((stops - starts).max())[:, None]
        x = np.where(taps < stops, x.take(taps, 3, mode="clip"), 0).sum(3) / (stops - starts)
    return x


def adaptive_window_size(x: np.ndarray, *, output_size: PerAxis) -> int:
    return (x.shape[2:] // per_axis(output_size, x) + 2).prod()
