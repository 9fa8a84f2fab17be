"""The library under test. It knows nothing of optest."""

import numpy as np


def relu(x):
    return np.maximum(x, 0)


def squared_relu(x):
    return np.square(relu(x))


def squared_relu_backward(dout, x):
    return 2 * dout * relu(x)
