"""The table of Paddle's op types, and the forms that their attrs take.

An entry is a function `(on, *inputs, **attrs)` that spells the op type out in catalogue ops. Its parameters
have Paddle's names, and each attr is converted as its annotation says. It returns an output or a tuple of
them. A side output may be a function, to be called if a test states it. One that is left out is not compared.
"""

import pkgutil
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib import import_module
from types import NoneType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

import numpy as np

from optest._base.dtypes import as_dtype
from optest._base.errors import Unsupported

# VarType's codes, and then those of DataType that stand for no dtype there.
_DTYPE_CODES = {0: "bool", 1: "int16", 2: "int32", 3: "int64", 4: "float16", 5: "float32", 6: "float64"}
_DTYPE_CODES |= {20: "uint8", 21: "int8", 22: "bfloat16", 23: "complex64", 24: "complex128"}
_DTYPE_CODES |= {32: "float8_e4m3fn", 33: "float8_e5m2"}
_DTYPE_CODES |= {7: "int32", 9: "int64", 10: "float32", 11: "float64", 12: "complex64", 13: "complex128"}
_DTYPE_CODES |= {15: "float16", 16: "bfloat16"}
_UNSET = -1


def dtype_of(value: Any) -> np.dtype | None:
    """From a code, one of Paddle's two enums, a name or NumPy's dtype."""
    if isinstance(value, int | np.integer):
        return None if value == _UNSET else as_dtype(_DTYPE_CODES.get(int(value), str(value)))
    name = getattr(value, "name", value)
    return as_dtype(name.replace("FP8_", "float8_") if isinstance(name, str) else name)


def _one(value: Any) -> Any:
    return np.asarray(value).item()


def _single(value: Any) -> float:
    return float(np.float32(_one(value)))


def _whole(value: Any) -> int:
    if (number := _one(value)) != int(number):
        raise ValueError("a whole number is due")
    return int(number)


Ints = Annotated[tuple[int, ...], lambda value: tuple(map(_whole, np.ravel(value)))]
Floats = Annotated[tuple[float, ...], lambda value: tuple(map(_single, np.ravel(value)))]
Number = Annotated[Any, _one]  # Paddle's Scalar. A `float` is rounded to float32, as Paddle stores it.
Numbers = Annotated[Any, lambda value: np.ravel(value).tolist()]
Dtype = Annotated[Any, dtype_of]
_PLAIN: dict[type, Any] = {int: _whole, float: _single, bool: lambda value: bool(_whole(value)), str: str}


def converted(annotation: Any, value: Any, is_tensor: bool) -> Any:
    if get_origin(annotation) is Annotated:
        return annotation.__metadata__[0](value)
    if NoneType in get_args(annotation) or get_origin(annotation) is Union:
        return converted(get_args(annotation)[0], value, is_tensor)
    if annotation is float and is_tensor:  # It keeps its precision.
        return float(_one(value))
    return _PLAIN[annotation](value)


class Entry(NamedTuple):
    function: Callable[..., Any]
    outputs: list[str]
    applies: Callable[..., bool]  # To these inputs and attrs, where a spec of the same name could too.


_ENTRIES: dict[str, Entry] = {}


def op_type(*names: str, gives: str = "Out", applies: Any = lambda *_: True) -> Callable[[Any], Any]:
    def enter(function: Any) -> Any:
        _ENTRIES.update(dict.fromkeys(names, Entry(function, gives.split(), applies)))
        return function

    return enter


def op_types(ops: Mapping[str, Any], gives: str = "Out") -> Callable[[Any], Any]:
    """For several that differ in one thing, mostly the catalogue op. The function takes that first."""

    def enter(function: Any) -> Any:
        for name, op in ops.items():
            op_type(name, gives=gives)(partial(function, op))
        return function

    return enter


@cache
def entries() -> dict[str, Entry]:
    package = import_module("optest.paddle._op_types")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    return _ENTRIES


def lacking_if(condition: Any, what: str) -> None:
    if condition:
        raise Unsupported(f"the catalogue has no {what}")
