from typing import Any

import numpy as np

from optest import AnyOf


def sgd_(
    param: np.ndarray,
    grad: np.ndarray,
    momentum_buffer: np.ndarray,
    *,
    lr: float,
    momentum: float,
    dampening: float,
    weight_decay: float,
    nesterov: bool,
    first_step: bool,
) -> None:
    g = grad + weight_decay * param if weight_decay else grad
    if momentum:
        momentum_buffer[...] = g if first_step else momentum * momentum_buffer + (1 - dampening) * g
        g = g + momentum * momentum_buffer if nesterov else momentum_buffer
    param -= lr * g


def clip_grad_norm_(grads: list[Any], *, max_norm: float, norm_type: float) -> np.ndarray:
    sizes = np.abs(np.concatenate([grad.ravel() for grad in grads]))
    total = sizes.max(initial=0) if norm_type == np.inf else (sizes**norm_type).sum() ** (1 / norm_type)
    factor = np.minimum(max_norm / (total + 1e-6), 1)
    grads[:] = [AnyOf(grad * factor, grad) if np.isnan(total) else grad * factor for grad in grads]
    return total


def elements(grads: list[np.ndarray]) -> int:
    return sum(grad.size for grad in grads)
