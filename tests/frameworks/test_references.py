"""References in PyTorch and JAX: the replay is their value in float64, and its trace has their gradient."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from torch.nn import functional as F

from optest._base.dtypes import as_dtype
from optest._libraries import jax_functions, torch_functions
from optest._trace.array import Trace
from optest._trace.run import follow
from optest._trace.tape import Tape

INDEX, MASK = torch.tensor([2, 0, 2, 1]), torch.arange(24).reshape(4, 6) % 3 == 0


def in_place(x, y):
    out = x.clone()
    out[:, ::2] *= y[:, 1::2]
    out.t()[0].add_(y[:, 0], alpha=2)
    out.view(-1)[5] = 0
    return out.mul_(y).clamp_(min=-1).neg_().masked_fill_(MASK, 2.0)


def into_empty(x, y):
    out = torch.empty_like(x)
    out[:2], out[2:] = x[2:].exp(), y[:2]
    out[x > 0] = 0.5
    return F.leaky_relu_(out * y, 0.3)


def by_values(x, y):
    lengths = (x[:, 0] > 0).sum().item()
    return x[x > y].sum() * y[: lengths + 1].mean() + sum((x[0] > 0).tolist())


def through_complex(x, y):
    z, w = (
        torch.view_as_complex(x.double().view(4, 3, 2)),
        torch.complex(y[:, :3].double(), y[:, 3:].double()),
    )
    turned = (z * torch.polar(w.abs(), w.angle()).conj()).exp().flip(0) / w.sqrt() + (z @ w.mH)[
        :, :3
    ].sigmoid()
    return torch.view_as_real(turned.mul_(z.real) + w.log1p().cumsum(0)).flatten(1) + z.imag.sum() * w.var()


def heads(x):
    return x.view(1, 2, 4, 3)


IN_TORCH = {
    "casts": lambda x, y: (
        (x.float() * 0.1).to(x.dtype) + y.half().type_as(x) * torch.tensor(0.3, dtype=x.dtype)
    ),
    "whole numbers": lambda x, y: x * (torch.arange(6) / 7).sin() + y * MASK + torch.ones(6).div(3),
    "arithmetic": lambda x, y: (1 - x) / (2 + y.abs()) - x.square() * 2**y + x.abs().pow(1.5) - y.neg(),
    "functions": lambda x, y: x.erf() + y.tanh() + x.abs().log1p() + y.expm1() + torch.atan2(x, y) + x.cos(),
    "activations": lambda x, y: F.gelu(x) + F.gelu(y, approximate="tanh") + F.silu(x) + F.softplus(y, 2),
    "broken down": lambda x, y: (
        F.mish(x) + F.elu(y) + F.hardswish(x) + F.logsigmoid(y) + torch.lerp(x, y, 0.3)
    ),
    "glu": lambda x, y: F.glu(x) + torch.addcmul(x, x, y, value=2)[:, :3] + F.hardtanh(y)[:, 3:],
    "reductions": lambda x, y: x.sum(0) * y.mean() + x.amax(0) + y.min(0).values + x.prod(0) + x.max(),
    "moments": lambda x, y: x.var(1) + y.std(1, unbiased=False) + sum(torch.var_mean(x, -1)) + y.norm(dim=1),
    "scans": lambda x, y: x.cumsum(1) + y.cumprod(0) + x.logcumsumexp(1) + y.logsumexp(1, True),
    "softmax": lambda x, y: x.softmax(0) + y.log_softmax(-1),
    "norms": lambda x, y: F.layer_norm(x, (6,), y[0], y[1]) + F.rms_norm(x, (6,), y[2], 0.5) + F.normalize(y),
    "channel norms": lambda x, y: (
        F.group_norm(x, 2, y[0], y[1]) + F.batch_norm(x, None, None, y[0], y[1], True)
    ),
    "products": lambda x, y: (
        F.linear(x, y, y[:, 0]) + torch.einsum("ik,jk->ij", x, y) + x @ y[0] + x[0] @ y[1]
    ),
    "attention": lambda x, y: F.scaled_dot_product_attention(heads(x), heads(y), heads(y), is_causal=True),
    "masked attention": lambda x, y: F.scaled_dot_product_attention(x, y, y, MASK[:, :4]),
    "losses": lambda x, y: (
        F.cross_entropy(x, INDEX, ignore_index=1)
        + F.cross_entropy(y, INDEX, label_smoothing=0.1, reduction="sum")
        + F.mse_loss(x, y)
        + F.binary_cross_entropy_with_logits(x, y.sigmoid())
        + F.kl_div(x, y.softmax(1), reduction="batchmean")
    ),
    "moves": lambda x, y: torch.cat([x.flip(0), y.roll(1, 1)]).T.reshape(4, 12).tril().repeat(1, 2)[:, 1::2],
    "splits": lambda x, y: (
        torch.stack([*x.chunk(2), y[:2]]).unbind(1)[1].expand(2, 3, 6).repeat_interleave(2, 0)
    ),
    "indices": lambda x, y: (
        x[INDEX] + F.embedding(INDEX, y) + x.gather(1, INDEX[:, None]) + y[:, INDEX[0]][:, None]
    ),
    "scatters": lambda x, y: (
        x.index_add(0, INDEX, y) + x.scatter_add(1, INDEX[:, None], y[:, :1]).scatter(1, INDEX[:, None], 1.0)
    ),
    "choices": lambda x, y: torch.where(x > y, x, 0.0) + x.maximum(y) + x.sort().values + y.topk(1)[0],
    "windows": lambda x, y: F.conv2d(
        F.pad(x.view(1, 2, 3, 4), (1, -1, 0, 1)), y.view(6, 1, 2, 2), y[0], (1, 2), 1, 1, 2
    ),
    "in place": in_place,
    "into empty": into_empty,
    "by values": by_values,
    "complex": through_complex,
}

IN_JAX = {
    "casts": lambda x, y: (x.astype(jnp.float32) * 0.5).astype(x.dtype) + y * 0.25,
    "functions": lambda x, y: (
        jax.nn.silu(x) + jax.nn.relu(y) + jnp.tanh(x) ** 3 + jax.nn.softplus(y) / (2 + y**2)
    ),
    "softmax": lambda x, y: (
        jax.nn.softmax(x, 0) + jax.nn.log_softmax(y) + jax.nn.logsumexp(x, 1, keepdims=True)
    ),
    "norm": lambda x, y: (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 0.5) * y,
    "products": lambda x, y: x @ y.T + jnp.einsum("bi,bj->bij", x, y)[:, 0, :4],
    "moves": lambda x, y: jnp.tril(jnp.concatenate([x[::-1], jnp.stack(jnp.split(y, 2)).reshape(4, 6)]).T)[
        1::2
    ],
    "indices": lambda x, y: (
        jnp.pad(x[INDEX.numpy()], 1)[1:-1, 2:] + y.at[0].set(x[1]) + jnp.sort(y) + jax.lax.top_k(x, 1)[0]
    ),
    "scans": lambda x, y: (
        jax.lax.scan(lambda h, row: (h * 0.5 + row,) * 2, y[0], x, reverse=True)[1] + y.cumsum(1)
    ),
    "complex": lambda x, y: (jnp.exp(jax.lax.complex(x * 1.0, y * 1.0)).conj() / jnp.sqrt(x + 1j * y)).imag,
    "windows": lambda x, y: jax.lax.conv(x.reshape(1, 2, 3, 4), y.reshape(3, 2, 2, 2), (1, 2), "SAME"),
}


def data():
    return list(np.random.default_rng(0).standard_normal((2, 4, 6)))


def assert_replays(widened, wanted, gradients_of, dtype="bfloat16"):
    dtypes = [as_dtype(dtype)] * 2
    np.testing.assert_allclose(widened(data(), {}, dtypes), wanted, 1e-12, 1e-13)

    def function(operands, attrs):
        return {"out": widened(list(operands.values()), attrs, dtypes)}

    operands, trace = dict(zip("xy", data(), strict=True)), Trace(tape=Tape())
    followed = follow(trace, function, operands, {}, dict(zip("xy", dtypes, strict=True)), "xy")
    assert not trace.has_escaped
    np.testing.assert_allclose(followed.answers["out"][0].values, wanted, 1e-12, 1e-13)
    cotangent = np.asarray(np.random.default_rng(1).standard_normal(wanted.shape))
    got = followed.gradients(followed.adjoints({"out": cotangent}))
    np.testing.assert_allclose(list(got.values()), gradients_of(cotangent), 1e-7, 1e-9)


@pytest.mark.parametrize("name", IN_TORCH)
def test_pytorch(name):
    exact = {
        "casts": lambda x, y: x * 0.1 + y * 0.3,
        "whole numbers": lambda x, y: x * (torch.arange(6.0).double() / 7).sin() + y * MASK + 1 / 3,
    }
    inputs = [torch.tensor(one, requires_grad=True) for one in data()]
    wanted = exact.get(name, IN_TORCH[name])(*inputs)

    def gradients_of(cotangent):
        return torch.autograd.grad(wanted, inputs, torch.tensor(cotangent))

    assert_replays(torch_functions.Widened(IN_TORCH[name]), wanted.detach().numpy(), gradients_of)


@pytest.mark.parametrize("name", IN_JAX)
def test_jax(name):
    function = (lambda x, y: x * 0.5 + y * 0.25) if name == "casts" else IN_JAX[name]

    def gradients_of(cotangent):
        with jax.enable_x64():
            return np.array(jax.jit(lambda *given: jax.vjp(function, *given)[1](cotangent))(*data()))

    with jax.enable_x64():
        wanted = np.array(jax.jit(function)(*data()))
    dtype = "float32" if name == "complex" else "bfloat16"
    assert_replays(jax_functions.Widened(IN_JAX[name]), wanted, gradients_of, dtype)


def test_a_constant_that_jax_rounds_to_a_half_type_stays_as_written():
    got = jax_functions.Widened(lambda x: x * 0.1)([np.ones(2)], {}, [as_dtype("bfloat16")])
    np.testing.assert_allclose(got, 0.1, 1e-7)


def test_a_reference_sees_its_inputs_own_dtypes():
    widened = torch_functions.Widened(lambda x: x + torch.finfo(x.dtype).eps)
    for name, eps in (("bfloat16", 2**-7), ("float16", 2**-10)):
        assert widened([np.zeros(1)], {}, [as_dtype(name)]) == eps


def test_an_op_that_the_cpu_lacks_in_a_half_type():
    widened = torch_functions.Widened(torch.special.bessel_j0)
    assert widened([np.ones(1)], {}, [as_dtype("bfloat16")]) == pytest.approx(0.7651976865579666, 1e-12)


def test_steps_that_depend_on_values_are_not_kept():
    widened = torch_functions.Widened(lambda x, lengths: torch.stack([x[:n].sum() for n in lengths.tolist()]))
    dtypes = [as_dtype("float32"), as_dtype("int64")]
    for lengths in ([1, 2], [3, 0]):
        assert widened([np.ones(3), np.array(lengths)], {}, dtypes).tolist() == lengths


def test_a_captured_tensor_is_left_as_it_is():
    count = torch.zeros(1)
    widened = torch_functions.Widened(lambda x: x + count.add_(1))
    assert [widened([np.ones(1)], {}, [as_dtype("float32")]) for _ in range(2)] == [2, 2]
    assert count == 0
