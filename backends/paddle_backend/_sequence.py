import numpy as np
from paddle import Tensor, _C_ops

import optest
from optest.backends._adapter import Table


def _with_lengths(x: optest.Ragged) -> Tensor:
    x.data.get_tensor().set_recursive_sequence_lengths([list(x.lengths)])
    return x.data


def _match_matrix_tensor(
    x: optest.Ragged, y: optest.Ragged, w: Tensor, *, dim_t: int
) -> tuple[optest.Ragged, Tensor]:
    # It has no working Python wrapper.
    out, tmp = _C_ops.match_matrix_tensor(_with_lengths(x), _with_lengths(y), w, dim_t)
    return optest.Ragged(out, np.diff(out.get_tensor().lod()[0])), tmp


KERNELS: Table = {
    "match_matrix_tensor": _match_matrix_tensor,
}
