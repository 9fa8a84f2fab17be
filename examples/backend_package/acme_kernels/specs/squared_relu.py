import numpy as np


def squared_relu(x):
    return np.where(x <= 0, 0, x * x)
