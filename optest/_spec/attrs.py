"""Attr values: from what a spec or a caller wrote to what a kernel gets."""

from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np

from optest._base.dtypes import as_dtype
from optest._base.errors import unknown
from optest._spec.expressions import Expression, names_in
from optest._spec.model import Attr


def parse_attr(attr: Attr, written: Any) -> Any:
    """A value in a spec. Text is an expression unless the attr takes text; it is worked out if it can be."""
    if isinstance(written, list):
        parsed: Any = tuple(Expression(item) if isinstance(item, str) else item for item in written)
        return parsed if names_in(parsed) else coerce_attr(attr, [_constant(item) for item in parsed])
    if isinstance(written, str) and not {"str", "dtype"} & set(attr.type):
        parsed = Expression(written)
        return parsed if parsed.names else coerce_attr(attr, _constant(parsed))
    return coerce_attr(attr, written)


def coerce_attr(attr: Attr, value: Any) -> Any:
    """`value` as the first of the attr's types that it is. None passes: it means "not given"."""
    if value is None:
        return None
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    # An int stays an int where both are allowed, and a lone one becomes a tuple only as a last resort.
    for kind in sorted(attr.type, key=("bool", "int", "float", "dtype", "str", "ints", "floats").index):
        with suppress(TypeError, OverflowError):
            return _CONVERSIONS[kind](value)
    raise ValueError(f"{value!r} is not of type {' or '.join(attr.type)}")


def check_choice(attr: Attr, value: Any) -> None:
    if attr.choices and value is not None and not names_in(value) and value not in attr.choices:
        raise ValueError(unknown("choice", value, map(str, attr.choices)))


def same_attr(first: Any, second: Any) -> bool:
    # NumPy takes None for float64 when it compares dtypes.
    return first is second or (first is not None and second is not None and bool(first == second))


def _constant(value: Any) -> Any:
    return value({}) if isinstance(value, Expression) else value


def _of(kind: Any, value: Any) -> Any:
    if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
        raise TypeError
    return value


def _whole(value: Any) -> int:
    return int(value if isinstance(value, float) and value.is_integer() else _of(Integral, value))


def _real(value: Any) -> float:
    return float(_of(Real, value))


def _items(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


_CONVERSIONS: dict[str, Any] = {
    "bool": lambda value: _of(bool, value),
    "int": _whole,
    "float": _real,
    "str": lambda value: str(_of(str, value)),
    "dtype": lambda value: as_dtype(_of(str | type | np.dtype, value)),
    "ints": lambda value: tuple(map(_whole, _items(value))),
    "floats": lambda value: tuple(map(_real, _items(value))),
}
