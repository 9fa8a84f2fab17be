import numpy as np

from optest.backends._adapter import Table, unsupported_if
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, node, type_code
from optest.backends.onnxruntime_backend._initialiser import _float_seed
from optest.backends.onnxruntime_backend._support import reshaped


def _multinomial(x: Array, *, num_samples: int, replacement: bool, seed: int) -> Output:
    unsupported_if(not replacement and num_samples > 1, "Multinomial draws with replacement")
    logits, dtype = node("Log", np.atleast_2d(x)), type_code(np.dtype(np.int64))
    drawn = node("Multinomial", logits, sample_size=num_samples, dtype=dtype, seed=_float_seed(seed))
    return reshaped(drawn, (*x.shape[:-1], num_samples))


KERNELS: Table = {
    "bernoulli": lambda x, *, seed: node("Bernoulli", x, seed=_float_seed(seed)),
    "multinomial": _multinomial,
}

# Multinomial takes logits, so it never sees a bad weight.
OPTIONS = {"multinomial": {"rejects": None}}
