"""`optest.assert_matches`, and specs with `arrays: torch`, on PyTorch and JAX."""

import math
import subprocess
import sys

import jax
import jax.numpy as jnp
import pytest
import torch
from fused_calls import CALLS
from one_call import KERNELS
from planting import write_spec
from torch import nn
from torch.nn import functional

import optest
from optest.backends.torch_backend import TorchBackend

HALF = torch.bfloat16
NORM = CALLS["add_rms_norm"]


def rows(*shape, dtype=HALF):
    return torch.randn(shape, generator=torch.Generator().manual_seed(len(shape))).to(dtype).requires_grad_()


def quick(*arguments, **options):
    return optest.assert_matches(*arguments, effort="quick", **options)


def failure(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        quick(*arguments, **options)
    return str(caught.value)


def of(call, kind):
    given = KERNELS[kind](call, HALF), call.reference, call.args(HALF)
    return given, {"shapes": call.shapes, "where": call.where}


@pytest.mark.parametrize("kind", ["fused", "eager"])
@pytest.mark.parametrize(
    "name", ["add_rms_norm", "swiglu", "capped_loss", "masked_softmax", "quantise", "route"]
)
def test_correct_kernels_pass(name, kind):
    arguments, options = of(CALLS[name], kind)
    summary = quick(*arguments, **options)
    assert summary.counts["pass"] > 0.8 * summary.counts.total()
    assert all(one.grad is None for one in arguments[2])


@pytest.mark.parametrize(
    ("kind", "cause"), [("size", "fails only when n > "), ("gradient", "the gradient of"), ("large", "large")]
)
def test_wrong_twins_fail_and_so_do_the_lines_to_paste(kind, cause):
    (kernel, reference, args), options = of(NORM, kind)
    message = failure(kernel, reference, args, **options)
    assert cause in message
    with pytest.raises(AssertionError) as again:
        exec(message.rpartition("To see it again:\n")[2], {"kernel": kernel, "reference": reference})
    assert message.split("\n\n")[1].partition(", in ")[0] in str(again.value)


def test_a_result_that_is_cut_off_fails():
    assert "cut off from x" in failure(lambda x: x.detach().exp(), torch.exp, (rows(4, 8),))
    with torch.no_grad():
        assert "gradient of y" in failure(
            lambda x, y: x * y.detach(), lambda x, y: x * y, (rows(4, 8), rows(8))
        )


def test_each_gradient_is_tried_alone():
    class Product(torch.autograd.Function):
        @staticmethod
        def forward(context, x, y):
            context.save_for_backward(x, y)
            return x * y

        @staticmethod
        def backward(context, dout):
            x, y = context.saved_tensors
            return dout * y, dout * x if context.needs_input_grad[0] else None

    assert "wanted only for y" in failure(Product.apply, lambda x, y: x * y, (rows(8), rows(8)))


def test_a_reference_with_its_own_gradient():
    def straight_through(x):
        return x + (x.round() - x).detach()

    assert "x" in quick(straight_through, straight_through, (rows(4, 8),), finite_only=True).budget_used
    assert "gradient of x" in failure(torch.round, straight_through, (rows(4, 8),))


class Scale(nn.Module):
    def __init__(self, factor=1.0):
        super().__init__()
        self.weight, self.factor = nn.Parameter(torch.ones(8, dtype=HALF)), factor

    def forward(self, x):
        weight = self.weight.float()
        return (x * (weight + (self.factor - 1) * (weight - weight.detach()).nan_to_num())).to(x.dtype)


def test_a_modules_parameters_are_inputs():
    kernel, args = Scale(), (rows(4, 8),)
    assert "weight" in quick(kernel, lambda x: x * kernel.weight, args, shapes=["... 8"]).budget_used
    assert (kernel.weight == 1).all() and kernel.weight.grad is None
    assert "the gradient of weight" in failure(Scale(1.05), Scale().float(), args)


def test_a_modules_running_statistics_are_left_as_they_are():
    norm = nn.BatchNorm1d(8)
    quick(norm, norm, (rows(4, 8, dtype=torch.float32),))
    assert (norm.running_mean == 0).all() and norm.num_batches_tracked == 0


def test_a_captured_tensor_is_a_constant_and_that_is_said():
    weight = rows(8)
    with pytest.warns(UserWarning, match="its gradient was not checked"):
        quick(lambda x: weight * x, lambda x: x.float() * weight, (rows(4, 8),))


def test_the_example_keeps_its_strides():
    def kernel(x):
        return x * (1 + (x.stride() == (24, 3)))

    assert "in the example" in failure(kernel, torch.clone, (rows(4, 24)[:, ::3],))


def test_a_mask_may_be_added_or_may_select():
    def reference(q, k, v, mask):
        return (q @ k.mT / 2).masked_fill(~mask, -math.inf).softmax(-1) @ v

    args = (*(rows(1, 1, 4, 4).detach() for _ in "qkv"), torch.ones(4, 4, dtype=torch.bool).tril())
    assert optest.assert_matches(functional.scaled_dot_product_attention, reference, args).counts["pass"] > 50


def test_a_compiled_kernel_never_runs_eagerly_and_settings_are_put_back():
    graphs = []

    def compiler(graph, inputs):
        graphs.append(graph)
        return graph.forward

    torch.backends.cudnn.allow_tf32 = True
    kernel = torch.compile(lambda x: x + x, backend=compiler, dynamic=False)
    with torch._dynamo.config.patch(cache_size_limit=2):
        quick(kernel, lambda x: 2 * x, (rows(4, 8).detach(),), shapes=["t n"])
        assert len(graphs) > 4 and torch._dynamo.config.cache_size_limit == 2
    assert torch.backends.cudnn.allow_tf32
    assert quick(lambda x: 2 * x, kernel, (rows(4, 8).detach(),)).counts["pass"]


def test_jax():
    def norm(x, weight):
        wide = x.astype(jnp.float32)
        return (wide * jax.lax.rsqrt((wide * wide).mean(-1, keepdims=True) + 1e-6)).astype(x.dtype) * weight

    args, had_x64 = (
        (jnp.arange(32, dtype=jnp.bfloat16).reshape(4, 8), jnp.ones(8, jnp.bfloat16)),
        jax.config.x64_enabled,
    )
    assert quick(jax.jit(norm), norm, args).budget_used.keys() == {"out", "x", "weight"}
    assert "gradient of w" in failure(lambda x, w: norm(x, jax.lax.stop_gradient(w)), norm, args)
    assert jax.config.x64_enabled == had_x64


SPEC = """
    op: gated
    arrays: torch
    inputs: {x: {grad: true}, gate: {grad: true, optional: true}}
    attrs: {eps: {type: float, default: 0.1}}
    outputs: [out, peak]
    reference: ref.py:reference
    properties: ref.py:properties
    make: ref.py:make
    cases: [{name: rows, inputs: {x: [2, n], gate: [n]}, extents: {n: [1, 33]}}]
"""
FUNCTIONS = """
import torch
def reference(x, gate, eps):
    out = x.float().add_(eps)
    return (out if gate is None else out * gate.sigmoid()).to(x.dtype), x.amax(-1)
def properties(outputs, x, gate):
    assert torch.is_tensor(outputs["peak"]) and outputs["peak"].shape == x.shape[:1]
def make(rng, inputs, attrs):
    return {"x": inputs["x"].flip(0)}
"""


@pytest.mark.parametrize("error", [0, 0.03])
def test_a_spec_in_pytorch(tmp_path, error):
    backend = TorchBackend("mine", ops="none", specs=write_spec(tmp_path, SPEC, FUNCTIONS))

    @backend.op("gated")
    def gated(x, gate, eps):
        out = (x.float() + eps) * (1 if gate is None else gate.float().sigmoid())
        return (out * (1 + error)).to(x.dtype), x.amax(-1)

    x = backend.to_host(rows(2, 33))
    if error:
        with pytest.raises(AssertionError, match="the output of gated in bfloat16 is wrong"):
            optest.check(backend, "gated", x, x[0])
    else:
        assert (
            optest.check(backend, "gated", x, x[0]).counts
            == optest.check(backend, "gated", x).counts
            == {"pass": 2}
        )


def test_an_op_starts_from_a_script(tmp_path):
    def run(*words):
        return subprocess.run(
            [sys.executable, "-m", "optest", *words], cwd=tmp_path, capture_output=True, text=True
        )

    (tmp_path / "mine.py").write_text(
        "import optest, torch\n"
        "def loss(x, target): return torch.nn.functional.cross_entropy(x.float(), target)\n"
        "if __name__ == '__main__':\n"
        "    args = torch.ones(2, 4, dtype=torch.bfloat16, requires_grad=True), torch.tensor([0, 3])\n"
        "    optest.assert_matches(loss, loss, args, shapes=['t v', 't < v'])\n"
    )
    assert not run("new", "op", "my_loss", "--from", "mine.py").stderr
    done = run(
        "run", "--backend", "my_loss_backend.py", "--effort", "quick", "--require", "my_loss/bfloat16/grad"
    )
    assert done.returncode == 0, done.stdout + done.stderr
