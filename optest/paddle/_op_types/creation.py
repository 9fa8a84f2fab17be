"""Op types that make a tensor from attrs. The catalogue's fill one that is given."""

from typing import Any

import numpy as np

from optest.paddle._steps import Steps
from optest.paddle._table import Dtype, Ints, Number, Numbers, lacking_if, op_type
from optest.paddle._tensor import Tensor

_FLOAT32, _INT64 = np.dtype("float32"), np.dtype("int64")


def _filled(on: Steps, shape: Ints, dtype: np.dtype, value: Any) -> Any:
    return on("constant_", np.zeros(shape, dtype), val=float(value))


@op_type("fill_constant")
def fill_constant(
    on: Steps, *, shape: Ints = (), dtype: Dtype = _FLOAT32, value: float = 0.0, str_value: str = ""
) -> Any:
    return _filled(on, shape, dtype, str_value or value)


@op_type("fill_any_like", "fill_any")
def fill_like(on: Steps, x: Tensor, *, value: float = 0.0, dtype: Dtype = None) -> Any:
    return _filled(on, x.shape, x.dtype if dtype is None else dtype, value)


@op_type("fill_constant_batch_size_like")
def fill_batch(
    on: Steps,
    input: Tensor,
    *,
    shape: Ints,
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
    dtype: Dtype = _FLOAT32,
    value: float = 0.0,
    str_value: str = "",
) -> Any:
    batch = len(input.lengths) if input.lengths and input_dim_idx == 0 else input.shape[input_dim_idx]
    return _filled(
        on, (*shape[:output_dim_idx], batch, *shape[output_dim_idx + 1 :]), dtype, str_value or value
    )


@op_type("assign_value")
def assign_value(
    on: Steps,
    *,
    shape: Ints,
    dtype: Dtype,
    values: Numbers = (),
    fp32_values: Numbers = (),
    fp64_values: Numbers = (),
    int32_values: Numbers = (),
    int64_values: Numbers = (),
    bool_values: Numbers = (),
) -> Any:
    source = np.array(values or fp32_values or fp64_values or int32_values or int64_values or bool_values)
    return on("copy_", np.zeros(shape, dtype), source.astype(dtype).reshape(shape))


@op_type("eye")
def eye(on: Steps, *, num_rows: int, num_columns: int = -1, dtype: Dtype = _FLOAT32) -> Any:
    shape = num_rows, num_rows if num_columns == -1 else num_columns
    if dtype.kind in "iub":
        return on("cast", on("eye_", np.zeros(shape, _FLOAT32)), dtype=dtype)
    return on("eye_", np.zeros(shape, dtype))


@op_type("range")
def range_(on: Steps, start: Tensor, *, end: Number, step: Number) -> Any:
    return on("arange", start=start.values.item(), stop=end, step=step, dtype=start.dtype)


@op_type("linspace")
def linspace(on: Steps, *, start: Number, stop: Number, num: int, dtype: Dtype) -> Any:
    lacking_if(dtype.kind in "iu", "linspace of integers")
    return on("linspace", start=start, stop=stop, num=num, dtype=dtype)


@op_type("uniform_random", "uniform_random_inplace")
def uniform(
    on: Steps,
    x: Tensor | None = None,
    *,
    shape: Ints = (),
    dtype: Dtype = _FLOAT32,
    min: float = -1.0,
    max: float = 1.0,
    seed: int = 0,
    diag_num: int = 0,
    diag_step: int = 0,
    diag_val: float = 1.0,
) -> Any:
    lacking_if(diag_num, "uniform fill with a diagonal")
    return on("uniform_", x or np.zeros(shape, dtype), a=min, b=max, seed=seed)


@op_type("gaussian_random", "gaussian_inplace")
def gaussian(
    on: Steps,
    x: Tensor | None = None,
    *,
    shape: Ints = (),
    dtype: Dtype = _FLOAT32,
    mean: float = 0.0,
    std: float = 1.0,
    seed: int = 0,
) -> Any:
    return on("normal_", x or np.zeros(shape, dtype), mean=mean, std=std, seed=seed)


@op_type("truncated_gaussian_random")
def truncated_gaussian(
    on: Steps,
    *,
    shape: Ints,
    dtype: Dtype = _FLOAT32,
    mean: float = 0.0,
    std: float = 1.0,
    seed: int = 0,
    a: float = -2.0,
    b: float = 2.0,
) -> Any:
    return on("trunc_normal_", np.zeros(shape, dtype), mean=mean, std=std, a=a, b=b, seed=seed)


@op_type("randint")
def randint(on: Steps, *, low: int, high: int, shape: Ints = (), dtype: Dtype = _INT64, seed: int = 0) -> Any:
    return on("randint", low=low, high=high, shape=shape, dtype=dtype, seed=seed)


@op_type("randperm")
def randperm(on: Steps, *, n: int, dtype: Dtype = _INT64, seed: int = 0) -> Any:
    if dtype.kind == "i":
        return on("randperm", n=n, dtype=dtype, seed=seed)
    return on("cast", on("randperm", n=n, seed=seed), dtype=dtype)
