import numpy as np
import paddle

from optest.backends._adapter import Table, unsupported_if


def _randint(*, low: int, high: int, shape: tuple[int, ...], dtype: np.dtype) -> paddle.Tensor:
    unsupported_if(low < -(2**31) or high >= 2**31, "Paddle takes the bounds as int32")
    return paddle.randint(low, high, list(shape), dtype.name)


RANDOM_KERNELS: Table = {
    "randint": _randint,
    "randperm": lambda *, n, dtype: paddle.randperm(n, dtype.name),
    "bernoulli": lambda x: paddle.bernoulli(x),
    "multinomial": lambda x, *, num_samples, replacement: paddle.multinomial(x, num_samples, replacement),
}
