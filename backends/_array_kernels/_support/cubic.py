"""Keys' cubic interpolation: the four pixels around a point that is `t` past the second of them."""

from optest.backends._types import Array

_A = -0.75


def cubic_weights(t: Array) -> list[Array]:
    s = 1 - t
    first, last, step = _A * t * s * s, _A * t * t * s, t * t * (3 - 2 * t)
    return [first, s * s * (3 - 2 * s) - last, step - first, last]


def cubic_slopes(t: Array) -> list[Array]:
    s = 1 - t
    first, last, step = _A * s * (1 - 3 * t), _A * t * (2 - 3 * t), 6 * t * s
    return [first, -step - last, step - first, last]
