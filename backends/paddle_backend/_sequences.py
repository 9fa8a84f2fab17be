"""The two ops that have no working Python wrapper."""

import numpy as np
from paddle import Tensor, _C_ops

import optest
from optest.backends._adapter import Table, unsupported_if

_DTYPE_CODES = {"int32": 2, "int64": 3}


def _with_lengths(x: optest.Ragged) -> Tensor:
    x.data.get_tensor().set_recursive_sequence_lengths([list(x.lengths)])
    return x.data


def _match_matrix_tensor(
    x: optest.Ragged, y: optest.Ragged, w: Tensor, *, dim_t: int
) -> tuple[optest.Ragged, Tensor]:
    out, tmp = _C_ops.match_matrix_tensor(_with_lengths(x), _with_lengths(y), w, dim_t)
    return optest.Ragged(out, np.diff(out.get_tensor().lod()[0])), tmp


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
    return tuple(_C_ops.tdm_sampler(x, travel, layer, *attrs))


KERNELS: Table = {"match_matrix_tensor": _match_matrix_tensor, "tdm_sampler": _tdm_sampler}
