import numpy as np


def adamw_(
    param: np.ndarray,
    grad: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    *,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
    step: int,
) -> None:
    if param.dtype.kind == "c":
        parts = [np.stack([one.real, one.imag]) for one in (param, grad, m, v)]
        adamw_(*parts, lr=lr, beta1=beta1, beta2=beta2, eps=eps, weight_decay=weight_decay, step=step)
        for whole, (real, imaginary) in zip((param, m, v), (parts[0], *parts[2:]), strict=True):
            whole[...] = real + 1j * imaginary
        return
    m[...] = beta1 * m + (1 - beta1) * grad
    v[...] = beta2 * v + (1 - beta2) * grad**2
    param *= 1 - lr * weight_decay
    param -= lr * (m / (1 - beta1**step)) / (np.sqrt(v / (1 - beta2**step)) + eps)


def adam_(
    param: np.ndarray,
    grad: np.ndarray,
    m: np.ndarray,
    v: np.ndarray,
    *,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
    step: int,
) -> None:
    decayed = grad + weight_decay * param
    adamw_(param, decayed, m, v, lr=lr, beta1=beta1, beta2=beta2, eps=eps, weight_decay=0, step=step)
