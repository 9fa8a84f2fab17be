"""Kernels that round as production kernels do pass at standard effort."""

import corpus
import pytest
from planting import assert_passes


@pytest.mark.parametrize(("model", "dtype"), corpus.MODELS)
def test_a_model_of_a_production_kernel_passes(model, dtype):
    assert_passes(model.backend(dtype), model.op, dtype)
