"""A kernel with a path for one rank is tried there with long axes, views and options."""

import numpy as np
import pytest
from planting import backend_of, first_failure

import optest

NUMPY = optest.load_backend("numpy")
TRIGGERS = {
    "long": lambda x, bias: x.shape[-1] > 4096,
    "aligned": lambda x, bias: x.shape[-1] % 16 == 0,
    "view": lambda x, bias: not x.flags.c_contiguous,
    "large": lambda x, bias: np.abs(x).max() > 200,
    "no bias": lambda x, bias: bias is None,
}


@pytest.mark.parametrize("trigger", TRIGGERS)
@pytest.mark.parametrize("rank", [1, 3, 4])
def test_a_fault_at_one_rank_is_found(rank, trigger):
    def layer_norm(x, weight, bias, eps):
        out = NUMPY.call("layer_norm", x, weight, bias, eps=eps)
        return 2 * out if x.size and x.ndim == rank and TRIGGERS[trigger](x, bias) else out

    backend = backend_of("layer_norm", layer_norm, strided=True)
    assert first_failure(backend, "layer_norm", checks=("output",)).properties["rank"] == rank
