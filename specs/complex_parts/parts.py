import numpy as np

import optest


def angle(x: np.ndarray) -> optest.AnyOf:
    phase = np.arctan2(x.imag, x.real)
    return optest.AnyOf(phase, np.where(x == 0, 0.0, phase))
