import torch

from optest.backends._adapter import Table
from optest.backends.torch_backend._support import dtype_of

RANDOM_KERNELS: Table = {
    "randint": lambda *, low, high, shape, dtype: torch.randint(low, high, shape, dtype=dtype_of(dtype)),
    "randperm": lambda *, n, dtype: torch.randperm(n, dtype=dtype_of(dtype)),
    "bernoulli": lambda x: torch.bernoulli(x),
    "multinomial": lambda x, *, num_samples, replacement: torch.multinomial(x, num_samples, replacement),
}
