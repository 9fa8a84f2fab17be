from typing import Any

import numpy as np

from optest.backends._adapter import Table
from optest.backends._types import Array
from optest.backends.onnxruntime_backend._graph import Output, full, ints, node, several

_GATES = {"LSTM": (0, 3, 1, 2), "GRU": (1, 0, 2)}  # ONNX's order of them: i, o, f, g and z, r, n.


def _layer(
    operator: str,
    x: Array,
    states: list[Array],
    layer: list[Any],
    batch_first: bool,
    reverse: bool,
    **attrs: Any,
) -> tuple[Output, ...]:
    hidden = states[0].shape[1]
    rows = ints(np.add.outer(np.multiply(_GATES[operator], hidden), np.arange(hidden)).reshape(1, -1))
    given = (full([rows.array.size], 0, x.dtype) if one is None else one for one in layer)
    weight_ih, weight_hh, *biases = (node("Gather", one, rows) for one in given)

    def swapped(steps: Any) -> Any:  # ONNX Runtime lacks layout=1.
        return node("Transpose", steps, perm=[1, 0, 2]) if batch_first else steps

    first = [node("Unsqueeze", state, ints([0])) for state in states]
    operands = swapped(x), weight_ih, weight_hh, node("Concat", *biases, axis=1), None, *first
    direction = "reverse" if reverse else "forward"
    out, *last = several(
        1 + len(states), operator, *operands, hidden_size=hidden, direction=direction, **attrs
    )
    return swapped(node("Squeeze", out, ints([1]))), *(node("Squeeze", state, ints([0])) for state in last)


KERNELS: Table = {
    "lstm": lambda x, h0, c0, *layer, batch_first, reverse: _layer(
        "LSTM", x, [h0, c0], [*layer], batch_first, reverse
    ),
    "gru": lambda x, h0, *layer, batch_first, reverse: _layer(
        "GRU", x, [h0], [*layer], batch_first, reverse, linear_before_reset=1
    ),
}
