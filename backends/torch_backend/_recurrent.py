from typing import Any

import torch
from torch import Tensor

from optest.backends._adapter import Kernel, Table, unsupported_if


def _layer(
    function: Kernel,
    x: Tensor,
    states: Any,
    weights: list[Tensor],
    biases: list[Any],
    batch_first: bool,
    reverse: bool,
) -> tuple[Tensor, ...]:
    time = int(batch_first)
    unsupported_if(x.shape[time] == 0, "PyTorch needs at least one step")
    has_biases = any(bias is not None for bias in biases)
    if has_biases:  # It takes both or neither.
        weights += [x.new_zeros(len(weights[0])) if bias is None else bias for bias in biases]
    # One layer, with no dropout. A backward pass may follow only if it is told that it is training.
    out, *last = function(
        x.flip(time) if reverse else x, states, weights, has_biases, 1, 0.0, True, False, batch_first
    )
    return out.flip(time) if reverse else out, *(state[0] for state in last)


def _lstm(
    x: Tensor,
    h0: Tensor,
    c0: Tensor,
    weight_ih: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    *,
    batch_first: bool,
    reverse: bool,
) -> tuple[Tensor, ...]:
    states = h0[None], c0[None]
    return _layer(torch.lstm, x, states, [weight_ih, weight_hh], [bias_ih, bias_hh], batch_first, reverse)


def _gru(
    x: Tensor,
    h0: Tensor,
    weight_ih: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    *,
    batch_first: bool,
    reverse: bool,
) -> tuple[Tensor, ...]:
    return _layer(torch.gru, x, h0[None], [weight_ih, weight_hh], [bias_ih, bias_hh], batch_first, reverse)


KERNELS: Table = {
    "lstm": _lstm,
    "gru": _gru,
}

# Shapes are checked by the modules in torch.nn, and not by these functions.
OPTIONS = {"lstm": {"rejects": None}, "gru": {"rejects": None}}

UNORDERED = ["lstm", "gru"]
