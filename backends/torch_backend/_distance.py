import torch
from torch.nn import functional

from optest.backends._adapter import Table

KERNELS: Table = {
    "vector_norm": lambda x, *, axis, keepdims, ord: torch.linalg.vector_norm(x, ord, axis, keepdims),
    "normalize": lambda x, *, p, axis, eps: functional.normalize(x, p, axis, eps),
    "cdist": lambda x, y, *, p: torch.cdist(x, y, p),
}
