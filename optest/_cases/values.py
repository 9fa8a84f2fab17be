"""Classes of data. Each draws float64 values, or whole numbers, that suit a dtype."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from optest._base.dtypes import FLOATS, float_of, is_complex, is_float, is_storage, limits_of
from optest._base.parts import joined, parts_of
from optest._cases import complex_values
from optest._cases.outlines import Shape
from optest._cases.small_values import EVERY_VALUE, every_code, every_value

Draw = Callable[[Generator, Shape, np.dtype], Any]

_SMALLEST_FLOAT32 = FLOATS["float32"].smallest_normal


def _signs(rng: Generator, shape: Shape) -> Any:
    return rng.integers(0, 2, shape) * 2.0 - 1


def _log_uniform(rng: Generator, shape: Shape, low: float, high: float) -> Any:
    return _signs(rng, shape) * np.exp2(rng.uniform(low, high, shape))


def _mixed(rng: Generator, data: Any, special: Any, share: float) -> Any:
    return np.where(rng.random(np.shape(data)) < share, rng.choice(special, np.shape(data)), data)


def _large(rng: Generator, shape: Shape, dtype: np.dtype) -> Any:
    """Past where exp overflows, in float16 (11), float32 (89) and float64 (710)."""
    return _mixed(rng, _log_uniform(rng, shape, 3, 11), [-1000, -100, -20, 20, 100, 1000], 0.2)


def _negative(rng: Generator, shape: Shape, dtype: np.dtype) -> Any:
    """So far below zero that exp of every element underflows."""
    depth, spread = float_of(dtype).depth
    return -depth - spread * np.abs(rng.standard_normal(shape))


def _few_zeros(rng: Generator, shape: Shape, dtype: np.dtype) -> Any:
    """Rows with one, two and no zeros in turn."""
    rows = rng.standard_normal((math.prod(shape[:-1]), math.prod(shape[-1:])))
    column = rng.integers(0, rows.shape[1], len(rows))
    for first, shift in ((0, 0), (1, 0), (1, rows.shape[1] // 2)):
        rows[np.arange(first, len(rows), 3), column[first::3] - shift] = 0
    return rows.reshape(shape)


def _extreme(rng: Generator, shape: Shape, dtype: np.dtype) -> Any:
    smallest, largest = float_of(dtype).smallest_normal, float_of(dtype).largest
    data = _log_uniform(rng, shape, math.log2(smallest), math.log2(largest) - 0.01)
    return _mixed(rng, data, [-largest, largest, -smallest, smallest], 0.05)


def _midpoints(rng: Generator, shape: Shape, dtype: np.dtype) -> Any:
    """Halfway between whole numbers or values of a narrower dtype, and one step to either side."""
    digits = rng.choice([0, 7, 10, 23], shape)
    ties = 2.0**digits + np.floor(rng.random(shape) * 2.0**digits) + 0.5
    ties = ties * np.exp2(rng.integers(-2, 4, shape) - digits)
    epsilon = 2 * float_of(dtype).unit
    ties = _mixed(rng, ties, [0.5, 1.5, 2.5, 1 / epsilon + 1, 0.5 / epsilon + 0.5], 0.3)
    step = np.exp2(np.floor(np.log2(ties * (1 - epsilon)))) * epsilon
    return _signs(rng, shape) * (ties + rng.integers(-1, 2, shape) * step)


_FINITE: dict[str, Draw] = {
    "normal": lambda rng, shape, dtype: rng.standard_normal(shape),
    "same_sign": lambda rng, shape, dtype: rng.uniform(0.25, 1, shape),
    "integers": lambda rng, shape, dtype: rng.integers(1, 4, shape).astype(float),
    "negative": _negative,
    "tiny": lambda rng, shape, dtype: (
        rng.standard_normal(shape) * 2.0 ** (float_of(dtype).span[0] * rng.uniform(0.7, 1))
    ),
    "wide": lambda rng, shape, dtype: _log_uniform(rng, shape, *float_of(dtype).span),
    "large": _large,
    "offset": lambda rng, shape, dtype: rng.uniform(*float_of(dtype).offset) + rng.standard_normal(shape),
    "constant": lambda rng, shape, dtype: np.full(shape, rng.uniform(1.1, 1.9)),
    "zeros": lambda rng, shape, dtype: np.zeros(shape),
    "ties": lambda rng, shape, dtype: rng.choice([-1.5, 0.75, 2.0], shape),
    "zero_one": lambda rng, shape, dtype: _mixed(rng, rng.standard_normal(shape), [0.0, -0.0, 1, 1, -1], 0.6),
    "few_zeros": _few_zeros,
    "halves": lambda rng, shape, dtype: rng.integers(-13, 14, shape) / 2,
}
_ELEMENTWISE: dict[str, Draw] = {"extreme": _extreme, "midpoints": _midpoints}


def _plant(value: float, *places: Callable[[Shape], Any]) -> Callable[[np.ndarray], None]:
    def plant(data: np.ndarray) -> None:
        for place in places:
            data[place(data.shape)] = value

    return plant


def _first(shape: Shape) -> Any:
    return (0,) * len(shape)


def _middle(shape: Shape) -> Any:
    return tuple(extent // 2 for extent in shape)


def _last(shape: Shape) -> Any:
    return (-1,) * len(shape)


def _end_of_first_row(shape: Shape) -> Any:
    return _first(shape)[:-1] + _last(shape)[-1:]


def _first_lines(data: np.ndarray) -> None:
    for axis in range(max(data.ndim, 1)):
        data[tuple(slice(None) if other == axis else 0 for other in range(data.ndim))] = -np.inf


# Planted in one input, so that one does not hide another.
PLANTED = {
    "nan_first": _plant(np.nan, _first),
    "nan_middle": _plant(np.nan, _middle),
    "nan_last": _plant(np.nan, _last),
    "pos_inf": _plant(np.inf, _first, _end_of_first_row, _last),
    "neg_inf_row": _first_lines,
    "neg_inf_block": _plant(-np.inf, lambda shape: tuple(slice(max(1, extent * 3 // 4)) for extent in shape)),
}
NON_FINITE = (*PLANTED, "nonfinite")
# Beyond these, a correct gradient's intermediates may overflow, or there is no derivative to take.
WITHOUT_GRADIENT = (*NON_FINITE, "extreme", "midpoints")


def _edges(rng: Generator, shape: Shape, dtype: np.dtype) -> Any:
    low, high = limits_of(dtype)
    beyond_floats = [sign * (2**bits + step) for bits in (24, 31, 53) for step in (1, 3) for sign in (1, -1)]
    edges = [low, low + 1, high, high - 1, -1, 0, 1, 2, *beyond_floats]
    data = np.array(rng.choice(np.array([edge for edge in edges if low <= edge <= high], dtype), shape))
    if data.size > 2:  # A small tensor might otherwise lack the two that overflow.
        data.flat[rng.choice(data.size, 2, replace=False)] = low, high
    return data


def _any_width(rng: Generator, shape: Shape, dtype: np.dtype) -> Any:
    data = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return data >> rng.integers(0, 8 * dtype.itemsize - 1, shape).astype(dtype)


def _between(low: int, high: int) -> Draw:
    return lambda rng, shape, dtype: rng.integers(low if dtype.kind == "i" else max(low, 0), high, shape)


_WHOLE: dict[str, Draw] = {
    "normal": _between(-9, 10),
    "same_sign": _between(1, 100),
    "negative": lambda rng, shape, dtype: rng.integers(-100, 0, shape).astype(dtype),
    "wide": _any_width,
    "large": _edges,
    "constant": lambda rng, shape, dtype: np.full(shape, rng.integers(2, 100)),
    "zero_one": _between(-1, 2),
}
_TRUTH_SHARES = {"normal": 0.5, "same_sign": 0.9, "constant": 1.0, "zeros": 0.0}


_COMPLEX: dict[str, Draw] = {
    "axes": lambda rng, shape, dtype: complex_values.on_axes(rng, shape, 0.0),
    "near_axes": complex_values.near_axes,
    "extreme": complex_values.extreme,
}


def value_classes(kind: str, elementwise: bool, special: bool, is_exact: bool) -> list[str]:
    """`kind` is a dtype's `data_kind`."""
    finite = [*_FINITE, *(_ELEMENTWISE if elementwise else ())]
    match kind:
        case "float":
            return [*finite, *(NON_FINITE if special else ())]
        case "complex":  # No standard says what arithmetic makes of a complex infinity.
            non_finite = [name for name in NON_FINITE if is_exact or name.startswith("nan_")]
            return [*finite, *complex_values.OWN_CLASSES, *(non_finite if special else ())]
        case "small float":
            return ["normal", "wide", *(["nonfinite"] if special else ())]
        case "small int":
            return ["normal", "wide"]
    return list(_WHOLE if kind == "int" else _TRUTH_SHARES)


def draw_floats(rng: Generator, name: str, shape: Shape, dtype: np.dtype) -> np.ndarray:
    draw = _FINITE.get(name) or _ELEMENTWISE.get(name) or _FINITE["normal"]
    if is_storage(dtype) and name in EVERY_VALUE:
        return every_value(rng, shape, dtype)
    if not is_complex(dtype):
        return np.array(draw(rng, shape, dtype), float)
    if name in _COMPLEX:
        return np.array(_COMPLEX[name](rng, shape, dtype))
    real, imaginary = draw(rng, shape, dtype), draw(rng, shape, dtype)
    if name == "few_zeros":
        imaginary = np.where(real == 0, 0, _FINITE["normal"](rng, shape, dtype))
    return joined(real, imaginary)


def add_non_finite(
    rng: Generator, name: str, data: np.ndarray, dtype: np.dtype, is_chosen: bool, elementwise: bool
) -> np.ndarray:
    if name in PLANTED and is_chosen:
        PLANTED[name](parts_of(data)[-1] if name == "nan_middle" else data.real)
    elif name == "nonfinite" and is_storage(dtype):
        data = every_code(rng, data.shape, dtype)
    elif name == "nonfinite" and np.iscomplexobj(data):
        data = joined(
            *(
                add_non_finite(rng, name, part.copy(), dtype, is_chosen, elementwise)
                for part in parts_of(data)
            )
        )
    elif name == "nonfinite" and elementwise:
        data = _mixed(rng, data, [np.nan, np.inf, -np.inf, np.inf, -np.inf, 0, 1, -1], 0.7)
    elif name == "nonfinite":
        # A few, so that some results stay finite; two neighbours, so that inf meets -inf.
        flat, place = data.reshape(-1), rng.integers(data.size)
        flat[place] = rng.choice([np.nan, np.inf, -np.inf])
        if is_chosen:
            flat[place - 1], flat[place] = np.inf, -np.inf
    return data


def draw_whole(rng: Generator, name: str, shape: Shape, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "b":
        return np.array(rng.random(shape) < _TRUTH_SHARES.get(name, 0.5))
    if is_storage(dtype):
        return every_value(rng, shape, dtype).astype(dtype)
    return np.array(_WHOLE.get(name, _WHOLE["normal"])(rng, shape, dtype)).astype(dtype)


def _duplicates(rng: Generator, shape: Shape, low: int, high: int) -> Any:
    """Unsorted, in unequal counts, with most of the range unused."""
    return rng.choice(rng.integers(low, high, 3), shape, p=[0.6, 0.3, 0.1])


def _ends(rng: Generator, shape: Shape, low: int, high: int) -> Any:
    """Never without the highest, which alone may show an index type that is too narrow."""
    indices = np.array(rng.choice([low, high - 1], shape))
    indices.reshape(-1)[-1:] = high - 1
    return indices


INDEX_CLASSES: dict[str, Callable[[Generator, Shape, int, int], Any]] = {
    "random": lambda rng, shape, low, high: rng.integers(low, high, shape),
    "duplicates": _duplicates,
    "equal": lambda rng, shape, low, high: np.full(shape, rng.integers(low, high)),
    "ends": _ends,
}


def rounded(data: Any, dtype: np.dtype) -> np.ndarray:
    """In the dtype, without subnormals of the accumulator, which correct kernels may flush."""
    if is_float(dtype) and is_storage(dtype) and np.asarray(data).dtype != dtype:  # Finite values stay so.
        data = np.where(
            np.isinf(data), data, np.clip(data, -float_of(dtype).largest, float_of(dtype).largest)
        )
    array = np.asarray(data).astype(dtype)
    if is_float(dtype) and float_of(dtype).smallest_normal == _SMALLEST_FLOAT32:
        for part in parts_of(array):
            part[np.abs(part) < _SMALLEST_FLOAT32] *= 0
    return array


def into_range(rng: Generator, data: np.ndarray, dtype: np.dtype, low: float, high: float) -> np.ndarray:
    """Keep what lies in [low, high) once rounded; mirror, or else redraw, the rest. It bounds each part."""
    if np.iscomplexobj(data):
        return joined(*(into_range(rng, part, np.finfo(dtype).dtype, low, high) for part in parts_of(data)))

    def inside(values: np.ndarray) -> np.ndarray:
        values = rounded(values, dtype).astype(float)
        return (low <= values) & (values < high) & np.isfinite(values)

    if math.isfinite(high - low):
        fresh = rng.uniform(low, high, data.shape)
        fallback = (low + high) / 2
    else:
        edge, inward = (low, 1) if math.isfinite(low) else (high, -1) if math.isfinite(high) else (0, 1)
        fresh = edge + inward * np.abs(rng.standard_normal(data.shape)) * max(1, abs(edge))
        fallback = edge + inward * max(1, abs(edge))
    candidates = [data, -data, fresh]
    return np.select([inside(values) for values in candidates], candidates, fallback)
