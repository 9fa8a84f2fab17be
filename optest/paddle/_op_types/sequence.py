"""Attention and recurrent layers."""

from typing import Any

import numpy as np

from optest.paddle._steps import Steps
from optest.paddle._table import Ints, lacking_if, op_type
from optest.paddle._tensor import Tensor, moved


def _stacked(tensors: list[Tensor]) -> Tensor:
    return moved(lambda *arrays: np.stack(arrays), *tensors)


@op_type("flash_attn", gives="out softmax softmax_lse seed_offset")
def flash_attn(
    on: Steps,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    attn_mask: Tensor | None = None,
    *,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    rng_name: str = "",
) -> Any:
    lacking_if(dropout or return_softmax, "attention that drops or returns its weights")
    heads_first = (one.moveaxis(2, 1) for one in (q, k, v))
    return on("attention", *heads_first, attn_mask, causal=causal, align="bottom_right").moveaxis(1, 2)


@op_type("flash_attn_unpadded", gives="out softmax softmax_lse seed_offset")
def flash_attn_unpadded(
    on: Steps,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    *,
    cu_seqlens_q: Ints,
    cu_seqlens_k: Ints,
    max_seqlen_q: int,
    max_seqlen_k: int,
    scale: float,
    dropout: float = 0.0,
    causal: bool = False,
    return_softmax: bool = False,
    rng_name: str = "",
) -> Any:
    lacking_if(dropout or return_softmax, "attention that drops or returns its weights")
    operands = [one[...] for one in (q, k, v)]
    for operand, ends in zip(operands, (cu_seqlens_q, cu_seqlens_k, cu_seqlens_k), strict=True):
        operand.lengths = tuple(np.diff(ends))
    return on("varlen_attention", *operands, causal=causal, scale=scale)


@op_type("rnn", gives="Out State DropoutState Reserve")
def rnn(
    on: Steps,
    input: Tensor,
    pre_state: list[Tensor],
    weight_list: list[Tensor],
    *,
    mode: str,
    sequence_length: Ints = (),
    dropout_prob: float = 0.0,
    is_bidirec: bool = False,
    num_layers: int = 1,
    input_size: int = 0,
    hidden_size: int = 0,
    seed: int = 0,
) -> Any:
    """`weight_list` has two weights for each layer and direction, and then two biases for each."""
    lacking_if(mode not in ("LSTM", "GRU"), f"rnn in the mode {mode}")
    lacking_if(
        dropout_prob or set(sequence_length) - {input.shape[0]}, "rnn with dropout or shorter sequences"
    )
    directions, out, states = 1 + is_bidirec, input, []
    biases = weight_list[2 * num_layers * directions :]
    for layer in range(num_layers):
        sides = []
        for at in range(layer * directions, (layer + 1) * directions):
            parameters = *weight_list[2 * at : 2 * at + 2], *biases[2 * at : 2 * at + 2]
            before = (state[at] for state in pre_state)
            side, *after = on(mode.lower(), out, *before, *parameters, reverse=bool(at % directions))
            sides.append(side)
            states.append(after)
        out = moved(lambda *arrays: np.concatenate(arrays, -1), *sides)
    return out, [_stacked(list(own)) for own in zip(*states, strict=True)]


@op_type("fused_rotary_position_embedding", gives="out_q out_k out_v")
def rope(
    on: Steps,
    q: Tensor,
    sin: Tensor,
    cos: Tensor,
    k: Tensor | None = None,
    v: Tensor | None = None,
    position_ids: Tensor | None = None,
    *,
    use_neox_rotary_style: bool = True,
    time_major: bool = False,
    rotary_emb_base: float = 0.0,
) -> Any:
    """In Paddle, the neox style pairs neighbours. Its tables repeat each angle for both members of a pair."""
    width, axes = q.shape[-1], (1, 2, 0, 3) if time_major else (0, 2, 1, 3)
    first, second = np.s_[::2, 1::2] if use_neox_rotary_style else np.s_[: width // 2, width // 2 :]
    tables = [one.values.reshape(-1, width) for one in (cos, sin)]
    lacking_if(
        any((one[:, first] != one[:, second]).any() for one in tables), "rope with two angles for a pair"
    )

    def turned(x: Tensor) -> Tensor:
        x = moved(lambda array: array.transpose(axes), x)
        own = (one[: None if position_ids else x.shape[2], first].astype(x.dtype) for one in tables)
        out = on("rope", x, *own, position_ids, interleaved=use_neox_rotary_style)
        return moved(lambda array: array.transpose(np.argsort(axes)), out)

    return tuple(one and turned(one) for one in (q, k, v))
