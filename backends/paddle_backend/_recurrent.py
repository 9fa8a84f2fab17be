from typing import Any

import paddle
from paddle import Tensor

from optest.backends._adapter import Table, unsupported_if


def _no_bias(weight: Tensor) -> Tensor:
    zeros = paddle.zeros(weight.shape[:1], weight.dtype)
    zeros.stop_gradient = False  # Backward writes a gradient for every weight.
    return zeros


def _layer(
    mode: str, x: Tensor, states: list[Tensor], layer: list[Any], batch_first: bool, reverse: bool
) -> tuple[Tensor, ...]:
    """The operator behind paddle.nn.LSTM and GRU, which take no weights but their own."""
    unsupported_if(x.shape[int(batch_first)] == 0, "Paddle needs at least one step")
    steps = x.transpose([1, 0, 2]) if batch_first else x
    weights = [_no_bias(layer[0]) if one is None else one for one in layer]
    operands = steps.flip(0) if reverse else steps, [state[None] for state in states], weights
    sizes = x.shape[2], states[0].shape[1], 1  # Of the input and the state, and the number of layers.
    out, _, last = paddle._C_ops.rnn(
        *operands, None, paddle.empty([0], "uint8"), 0.0, False, *sizes, mode, 0, False
    )
    out = out.flip(0) if reverse else out
    return out.transpose([1, 0, 2]) if batch_first else out, *(state[0] for state in last)


KERNELS: Table = {
    "lstm": lambda x, h0, c0, *layer, batch_first, reverse: _layer(
        "LSTM", x, [h0, c0], [*layer], batch_first, reverse
    ),
    "gru": lambda x, h0, *layer, batch_first, reverse: _layer("GRU", x, [h0], [*layer], batch_first, reverse),
}

# The operator trusts the shapes that those layers give it.
OPTIONS = {"lstm": {"rejects": None}, "gru": {"rejects": None}}

UNORDERED = ["lstm", "gru"]
