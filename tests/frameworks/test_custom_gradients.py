"""Kernels with gradients of their own, which take other paths when a library differentiates them."""

import pytest
from planting import assert_passes, first_failure

FAULTS = [(None, None), ("forward", "forward values"), ("frozen", "frozen values")]


def judge(backend, op, symptom):
    if symptom is None:
        assert any(
            result.check == "grad" and result.status == "pass"
            for result in assert_passes(backend, op, effort="quick")
        )
    else:
        failure = first_failure(backend, op, effort="quick")
        assert (failure.check, failure.symptom) == ("grad", symptom)


@pytest.mark.parametrize(("fault", "symptom"), FAULTS)
def test_an_autograd_function(fault, symptom):
    torch = pytest.importorskip("torch")
    from optest.backends.torch_backend import TorchBackend

    def norm(x, weight, eps):
        y = x.double() * torch.rsqrt(x.double().square().mean(-1, keepdim=True) + eps)
        return (y if weight is None else y * weight.double()).to(x.dtype)

    class Norm(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, weight, eps):
            ctx.inputs, ctx.eps = (x, weight), eps
            return norm(x, weight, eps) * (2 if fault == "forward" and ctx.needs_input_grad[0] else 1)

        @staticmethod
        def backward(ctx, dout):
            x, weight = (None if one is None else one.detach().requires_grad_() for one in ctx.inputs)
            with torch.enable_grad():
                norm(x, weight, ctx.eps).backward(dout)
            is_frozen = weight is not None and not ctx.needs_input_grad[1]
            return x.grad * (2 if fault == "frozen" and is_frozen else 1), getattr(weight, "grad", None), None

    backend = TorchBackend("mine", ops="none")
    backend.op("rms_norm")(lambda x, weight, *, eps: Norm.apply(x, weight, eps))
    judge(backend, "rms_norm", symptom)


@pytest.mark.parametrize(("fault", "symptom"), FAULTS[:2])
def test_a_custom_vjp(fault, symptom):
    jax = pytest.importorskip("jax")
    from optest.backends.jax_backend import JaxBackend

    negative = jax.custom_vjp(lambda x: -x)
    negative.defvjp(lambda x: (-x * (2 if fault else 1), None), lambda _, dout: (-dout,))
    backend = JaxBackend("mine", ops="none")
    backend.op("negative")(lambda x: negative(x))
    judge(backend, "negative", symptom)


@pytest.mark.parametrize(("fault", "symptom"), FAULTS[:2])
def test_a_py_layer(fault, symptom):
    paddle = pytest.importorskip("paddle")
    from optest.backends.paddle_backend import PaddleBackend

    class Negative(paddle.autograd.PyLayer):
        @staticmethod
        def forward(ctx, x):
            return -x * (2 if fault and not x.stop_gradient else 1)

        @staticmethod
        def backward(ctx, dout):
            return -dout

    backend = PaddleBackend("mine", ops="none")
    backend.op("negative")(lambda x: Negative.apply(x))
    judge(backend, "negative", symptom)
