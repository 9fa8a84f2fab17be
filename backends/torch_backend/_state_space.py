from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from optest.backends._adapter import Table, unsupported_if


def _causal_conv1d(x: Tensor, weight: Tensor, bias: Any, *, activation: str | None) -> Tensor:
    unsupported_if(0 in x.shape[1:], "conv1d takes at least one channel and one step")
    padded = functional.pad(x, (weight.shape[1] - 1, 0))
    out = functional.conv1d(padded, weight[:, None], bias, groups=len(weight))
    return functional.silu(out) if activation else out


def _selective_scan(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D: Any,
    z: Any,
    delta_bias: Any,
    *,
    delta_softplus: bool,
) -> Tensor:
    dtype, wide = u.dtype, torch.promote_types(u.dtype, torch.float32)
    u, steps = u.to(wide), delta.to(wide) if delta_bias is None else delta.to(wide) + delta_bias[:, None]
    steps = functional.softplus(steps) if delta_softplus else steps
    decays, states = (steps[:, :, None] * A[..., None]).exp(), (steps * u)[:, :, None] * B[:, None]
    span = 1
    while span <= u.shape[2]:  # A loop over the steps would make a graph as long as the sequence.
        states = states + decays * functional.pad(states, (span, 0))[..., :-span]
        decays, span = decays * functional.pad(decays, (span, 0))[..., :-span], 2 * span
    y = (states * C[:, None]).sum(2)
    y = y if D is None else y + D[:, None] * u
    return (y if z is None else y * functional.silu(z.to(wide))).to(dtype)


KERNELS: Table = {
    "causal_conv1d": _causal_conv1d,
    "selective_scan": _selective_scan,
}

# The table reads activation itself, so a bad one does not reach PyTorch.
OPTIONS = {"causal_conv1d": {"rejects": None}}

UNORDERED = ["causal_conv1d"]
