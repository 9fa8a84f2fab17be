import numpy as np
import paddle
from paddle import Tensor, _C_ops
from paddle.nn import functional

from optest.backends._adapter import Table, unsupported_if

_DTYPE_CODES = {"int32": 2, "int64": 3}


def _dropout(x: Tensor, *, p: float, seed: int) -> tuple[Tensor, Tensor]:
    # Paddle keeps the mask to itself, so it is read from the same draw on ones.
    program = paddle.static.default_main_program()  # Its seed, if set, fixes the draw in eager mode too.
    before, program.random_seed = program.random_seed, seed
    try:
        return functional.dropout(x, p), functional.dropout(paddle.ones_like(x), p).astype("bool")
    finally:
        program.random_seed = before


def _tdm_sampler(
    x: Tensor,
    travel: Tensor,
    layer: Tensor,
    *,
    neg_samples_num_list: tuple[int, ...],
    layer_offset: tuple[int, ...],
    output_positive: bool,
    seed: int,
    dtype: np.dtype,
) -> tuple[Tensor, ...]:
    # What follows would corrupt memory, and so spoil later cases, rather than fail where it is called.
    unsupported_if(x.ndim > 1 and x.shape[1] > 1, "Paddle overruns its outputs if x has several columns")
    unsupported_if(min(neg_samples_num_list) < 0, "Paddle overruns its outputs if a count is negative")
    unsupported_if(dtype.name not in _DTYPE_CODES, "Paddle has a code for int32 and int64 outputs only")
    attrs = (output_positive, list(neg_samples_num_list), list(layer_offset), seed, _DTYPE_CODES[dtype.name])
    return tuple(_C_ops.tdm_sampler(x, travel, layer, *attrs))  # It has no working Python wrapper.


KERNELS: Table = {
    "dropout": _dropout,
    "tdm_sampler": _tdm_sampler,
}
