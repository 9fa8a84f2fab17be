"""Fused ops in PyTorch, as their authors write them: a reference, an example and its shapes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional


class Call(NamedTuple):
    reference: Callable[..., Any]
    example: dict[str, Any]  # By the entry of `shapes`: a shape, or a tensor that is not floating.
    where: str | None = None

    @property
    def shapes(self) -> list[str]:
        return [text.strip() for text in self.example]

    def args(self, dtype: torch.dtype) -> list[Tensor]:
        rng = torch.Generator().manual_seed(0)
        return [
            torch.randn(one, generator=rng).to(dtype).requires_grad_() if isinstance(one, tuple) else one
            for one in self.example.values()
        ]

    def fused(self, dtype: torch.dtype) -> Callable[..., Any]:
        """A correct fused kernel: it computes in float32, and rounds once."""

        def kernel(*args: Tensor) -> Any:
            found = self.reference(*(one.float() if one.is_floating_point() else one for one in args))
            parts = [one.to(dtype) if one.is_floating_point() else one for one in several(found)]
            return parts if len(parts) > 1 else parts[0]

        return kernel


def several(returned: Any) -> tuple[Any, ...]:
    return tuple(returned) if isinstance(returned, tuple | list) else (returned,)


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    total = x + residual
    hidden = total.float()
    hidden = hidden * torch.rsqrt(hidden.pow(2).mean(-1, keepdim=True) + 1e-6)
    return weight * hidden.to(x.dtype), total


def modulated_norm(x: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:]) * (1 + scale) + shift


def swiglu(x: Tensor) -> Tensor:
    gate, up = x.chunk(2, -1)
    return functional.silu(gate) * up


def geglu(gate: Tensor, up: Tensor) -> Tensor:
    return functional.gelu(gate.float(), approximate="tanh").to(gate.dtype) * up


def capped_loss(logits: Tensor, target: Tensor) -> Tensor:
    return functional.cross_entropy(30 * torch.tanh(logits / 30), target)


def masked_softmax(x: Tensor, mask: Tensor) -> Tensor:
    return (x * 0.125).masked_fill(mask, -torch.inf).softmax(-1)


def attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    scores = q @ k.mT * q.shape[-1] ** -0.5
    hidden = torch.ones(scores.shape[-2:], dtype=torch.bool).triu(1)
    return scores.masked_fill(hidden, -torch.inf).softmax(-1, dtype=torch.float32).to(q.dtype) @ v


def rotary(x: Tensor) -> Tensor:
    angles = torch.arange(len(x))[:, None] * 10000 ** (-torch.arange(0, x.shape[1], 2) / x.shape[1])
    (first, second), cos, sin = x.chunk(2, -1), angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1)


def mlp(x: Tensor, up: Tensor, down: Tensor) -> Tensor:
    return torch.relu(functional.linear(x, up)) @ down


def gated_scan(x: Tensor, gate: Tensor) -> Tensor:
    state, states = torch.zeros_like(x[:, 0]), []
    for step in range(x.shape[1]):
        state = torch.sigmoid(gate[:, step]) * state + x[:, step]
        states.append(state)
    return torch.stack(states, 1)


def quantise(x: Tensor) -> tuple[Tensor, Tensor]:
    scale = x.abs().amax(-1, keepdim=True).clamp(min=1e-4) / 127
    return (x / scale).round().clamp(-127, 127).to(torch.int8), scale


def route(logits: Tensor) -> tuple[Tensor, Tensor]:
    weights, experts = logits.softmax(-1).topk(2)
    return weights / weights.sum(-1, keepdim=True), experts


def embed_and_norm(table: Tensor, ids: Tensor, weight: Tensor) -> Tensor:
    return functional.normalize(table[ids], dim=-1, eps=1e-3) * weight


def causal_conv(x: Tensor, weight: Tensor) -> Tensor:
    return functional.silu(functional.conv1d(functional.pad(x, (3, 0)), weight[:, None], groups=len(weight)))


# Trailing spaces keep equal entries apart.
CALLS = {
    "add_rms_norm": Call(add_rms_norm, {"... n": (4, 64), "... n ": (4, 64), "n": (64,)}),
    "modulated_norm": Call(modulated_norm, {"... n": (4, 64), "n": (64,), "n ": (64,)}),
    "swiglu": Call(swiglu, {"t 2*n": (4, 64)}, "n % 8 == 0"),
    "geglu": Call(geglu, {"... n": (4, 64), "... n ": (4, 64)}),
    "capped_loss": Call(capped_loss, {"t v": (4, 64), "t < v": torch.tensor([3, -100, 63, 0])}),
    "masked_softmax": Call(masked_softmax, {"m n": (4, 4), "m n ": torch.eye(4, dtype=torch.bool)}),
    "attention": Call(attention, {"b t 16": (2, 8, 16), "b t 16 ": (2, 8, 16), "b t 16  ": (2, 8, 16)}),
    "rotary": Call(rotary, {"t 2*n": (8, 16)}),
    "mlp": Call(mlp, {"t n": (4, 32), "24 n": (24, 32), "24 5": (24, 5)}),
    "gated_scan": Call(gated_scan, {"b t": (2, 8), "b t ": (2, 8)}),
    "quantise": Call(quantise, {"t n": (4, 64)}),
    "route": Call(route, {"t e": (4, 8)}, "e >= 2"),
    "embed_and_norm": Call(embed_and_norm, {"v n": (9, 16), "t < v": torch.tensor([1, 8, 1]), "n": (16,)}),
    "causal_conv": Call(causal_conv, {"b c t": (2, 3, 9), "c 4": (3, 4)}),
}
