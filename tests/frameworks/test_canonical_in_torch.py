"""`canonical` in a spec whose functions take PyTorch's tensors."""

import pytest
from planting import assert_passes, first_failure, write_spec

torch = pytest.importorskip("torch")

from optest.backends.torch_backend import TorchBackend  # noqa: E402

SPEC = """
op: modes
arrays: torch
dtypes: [float32, float64]
inputs:
  x: {grad: true, special: false}
outputs: [w, v]
reference: ref.py:modes
canonical: ref.py:projectors
cases:
  - {name: few, inputs: {x: [2, 4, 4]}}
"""
CODE = """
import torch

def modes(x):
    return torch.linalg.eigh((x + x.mT) / 2)

def projectors(outputs, x):
    return outputs["w"], torch.einsum("...ik,...jk->...kij", outputs["v"], outputs["v"])
"""


def backend_with(folder, change):
    backend = TorchBackend("mine", ops="none", specs=write_spec(folder, SPEC, CODE))

    @backend.op("modes")
    def modes(x):
        w, v = torch.linalg.eigh(-(x + x.mT) / 2)
        return -w.flip(-1), change(v.flip(-1))

    return backend


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_right_kernel_passes_even_if_autograd_changes_its_signs(tmp_path, dtype):
    found = assert_passes(backend_with(tmp_path, lambda v: -v if v.requires_grad else v), "modes", dtype)
    assert {result.check for result in found if result.status == "pass"} == {"output", "grad"}


@pytest.mark.parametrize(("change", "check"), [(lambda v: v.mT, "output"), (lambda v: v.detach(), "grad")])
def test_a_wrong_kernel_fails(tmp_path, change, check):
    assert first_failure(backend_with(tmp_path, change), "modes").check == check
