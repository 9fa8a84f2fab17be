"""The jvp and grad2 checks through each library's autodiff, on functions with rules of their own."""

import numpy as np
import pytest
from planting import results

import optest

ALL = ["output", "grad", "jvp", "grad2"]


def statuses(backend, dtype="float32"):
    case = f"sin/any_shape/{dtype}/lead=3x,n=5"
    found = {one.check: one.status for one in results(backend, "sin", dtype, checks=ALL[2:], cases=(case,))}
    return [found["jvp"], found["grad2"]]


def torch_sine(kind):
    torch = pytest.importorskip("torch")

    class Sine(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            ctx.save_for_forward(x)
            return x.sin()

        @staticmethod
        def backward(ctx, dout):
            (x,) = ctx.saved_tensors
            dx = dout * (x.detach() if kind == "saved is cut" else x).cos().conj()
            return dx.detach() if kind == "all is cut" else dx

    if kind == "no rules":
        Sine.backward = staticmethod(torch.autograd.function.once_differentiable(Sine.backward))
    else:
        Sine.jvp = staticmethod(
            lambda ctx, dx: dx * (1 if kind == "no slope" else ctx.saved_tensors[0].cos())
        )
    return Sine.apply


@pytest.mark.parametrize(
    ("kind", "due"),
    [
        ("sound", ["pass", "pass"]),
        ("no slope", ["fail", "pass"]),
        ("saved is cut", ["pass", "fail"]),
        ("all is cut", ["pass", "fail"]),
        ("no rules", ["unsupported", "unsupported"]),
    ],
)
@pytest.mark.parametrize("dtype", ["bfloat16", "complex64"])
def test_an_autograd_function(kind, due, dtype):
    sine = torch_sine(kind)
    from optest.backends.torch_backend import TorchBackend

    backend = TorchBackend("mine", ops="none", dtypes=[dtype])
    backend.op("sin")(lambda x: sine(x))
    assert statuses(backend, dtype) == due


@pytest.mark.parametrize(
    ("kind", "due"),
    [("plain", ["pass", "pass"]), ("custom", ["unsupported", "pass"]), ("cut", ["unsupported", "fail"])],
)
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_a_custom_vjp(kind, due, dtype):
    jax = pytest.importorskip("jax")
    from optest.backends.jax_backend import JaxBackend

    jnp, keep = jax.numpy, jax.lax.stop_gradient if kind == "cut" else lambda x: x
    sine = jax.custom_vjp(lambda x: jnp.sin(x))
    sine.defvjp(lambda x: (jnp.sin(x), keep(x)), lambda x, dout: (dout * jnp.cos(x),))
    backend = JaxBackend("mine", ops="none", dtypes=[dtype])
    backend.op("sin")(lambda x: jnp.sin(x) if kind == "plain" else sine(x))
    assert statuses(backend, dtype) == due


def test_one_call_asks_for_them_by_name():
    torch = pytest.importorskip("torch")
    x = torch.randn(3, 5, requires_grad=True)

    def matches(kind, **options):
        return optest.assert_matches(torch_sine(kind), torch.sin, (x,), effort="quick", **options)

    assert matches("sound", checks=ALL).counts.keys() <= {"pass", "inconclusive"}
    matches("saved is cut")
    with pytest.raises(AssertionError, match=r"(?s)the second derivative by .*checks=\['grad2'\]"):
        matches("saved is cut", checks="grad2", max_time=0)
    with pytest.raises(AssertionError, match="no tangent was checked"):
        matches("no rules", checks=["jvp"])
    with pytest.raises(AssertionError, match="no argument needs a gradient"):
        optest.assert_matches(np.sin, np.sin, (np.ones(3),), checks=["jvp"])
    with pytest.raises(ValueError, match="unknown check 'hessian'"):
        matches("sound", checks=["hessian"])


def test_a_reference_of_several_steps_and_inputs():
    torch = pytest.importorskip("torch")

    def layer(x, weight):
        return torch.cat([torch.relu(x @ weight), x], -1).softmax(-1)

    args = torch.randn(3, 5, requires_grad=True), torch.randn(5, 4, requires_grad=True)
    assert optest.assert_matches(layer, layer, args, checks=ALL[2:], effort="quick").counts["pass"] > 4


def test_one_call_takes_complex_and_8_bit_examples():
    torch = pytest.importorskip("torch")
    z = torch.randn(3, 4, dtype=torch.complex64, requires_grad=True)
    optest.assert_matches(torch.exp, torch.exp, (z,), checks=ALL, effort="quick")
    with pytest.raises(AssertionError, match="conjugate"):
        optest.assert_matches(lambda z: z.conj().exp(), torch.exp, (z,), effort="quick", max_time=0)
    small = torch.randn(3, 4).to(torch.float8_e4m3fn)
    optest.assert_matches(lambda x: x.T.contiguous(), lambda x: x.T, (small,), effort="quick")
