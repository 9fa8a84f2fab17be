from optest import Ragged
from optest.backends._arguments import Plan, checks, floating, has_rank, has_shape, ragged, require
from optest.backends._types import Array


@checks("match_matrix_tensor")
def match_matrix_tensor(x: Ragged, y: Ragged, w: Array, *, dim_t: int) -> Plan:
    ragged(x=x, y=y)
    floating(x=x.data, y=y.data, w=w)
    has_rank(2, x=x.data, y=y.data)
    require(len(x.lengths) == len(y.lengths), f"x has {len(x.lengths)} sequences but y has {len(y.lengths)}")
    has_shape((x.data.shape[1], dim_t, y.data.shape[1]), w=w)
    return {"lengths": [dim_t * m * n for m, n in zip(x.lengths, y.lengths, strict=True)]}
