"""Chains of PyTorch's bfloat16 ops, under autograd, against specs that have nothing but a reference."""

import pytest
from fused_ops import OPS, backend_of, spoilt
from planting import assert_passes, first_failure

RESULTS = [
    (name, position)
    for name, op in OPS.items()
    for position in [None, *(at for at, (_, declared) in enumerate(op.inputs.values()) if "grad" in declared)]
]


@pytest.mark.parametrize("name", OPS)
def test_a_sound_chain_passes(name, tmp_path):
    assert_passes(backend_of(name, tmp_path, "bfloat16"), name, "bfloat16", effort="quick")


@pytest.mark.parametrize(("name", "position"), RESULTS)
def test_two_percent_in_any_one_result_fails(name, position, tmp_path):
    backend = backend_of(name, tmp_path, "bfloat16", spoilt(OPS[name].kernel, position, lambda x: x * 1.02))
    failure = first_failure(backend, name, "bfloat16", checks=("output",) if position is None else ("grad",))
    assert failure.tensor == ("out" if position is None else list(OPS[name].inputs)[position])
