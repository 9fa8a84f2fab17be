from optest import Ragged
from optest.backends._arguments import (
    Plan,
    checks,
    floating,
    has_rank,
    in_range,
    index_dtype,
    one_of,
    ragged,
    require,
)
from optest.backends._types import Array

NO_PADDING = -1  # Equal to no valid id.


@checks("embedding")
def embedding(
    x: Array,
    weight: Array,
    *,
    padding_idx: int | None,
    max_norm: float | None,
    norm_type: float,
    sparse: bool,
    scale_grad_by_freq: bool,
) -> Plan:
    rows = _table_rows(x, weight)
    require(not (sparse and scale_grad_by_freq), "a sparse gradient cannot be scaled by frequency")
    in_range("x", x, 0, rows)
    if padding_idx is None:
        return {"padding_idx": NO_PADDING}
    require(-rows <= padding_idx < rows, f"padding_idx {padding_idx} is outside a table of {rows} rows")
    return {"padding_idx": padding_idx % rows}


@checks("embedding_renorm_")
def embedding_renorm(x: Array, weight: Array, *, max_norm: float, norm_type: float) -> None:
    rows = _table_rows(x, weight)
    in_range("x", x, -rows, rows)


@checks("embedding_bag")
def embedding_bag(x: Ragged, weight: Array, *, mode: str, scale_grad_by_freq: bool) -> None:
    ragged(x=x)
    rows = _table_rows(x.data, weight)
    has_rank(1, x=x.data)
    one_of("mode", mode, "sum", "mean", "max")
    require(not (mode == "max" and scale_grad_by_freq), "a maximum cannot be scaled by frequency")
    in_range("x", x.data, 0, rows)


def _table_rows(x: Array, weight: Array) -> int:
    index_dtype(x=x)
    floating(weight=weight)
    has_rank(2, weight=weight)
    return weight.shape[0]
