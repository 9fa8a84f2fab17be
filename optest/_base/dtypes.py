"""The dtypes that optest knows. All that it knows of one is in its record."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ml_dtypes
import numpy as np

from optest._base.errors import UsageError, unknown


@dataclass(frozen=True)
class Dtype:
    name: str  # NumPy's, or that of ml_dtypes.
    code: str  # Its name in safetensors files. In lower case, it heads narrow columns.
    kind: str = "int"  # Or "float", "complex" or "bool".
    spellings: tuple[str, ...] = ()
    is_default: bool = True  # Whether specs and backends that name no dtypes have it.
    is_storage: bool = False  # Values are kept in it and converted, but nothing is computed or derived in it.

    @cached_property
    def host(self) -> np.dtype:
        return np.dtype(self.name)

    @property
    def data_kind(self) -> str:
        """Dtypes that share it get the same classes of data, and so the same plan."""
        return f"small {self.kind}" if self.is_storage else self.kind


@dataclass(frozen=True, kw_only=True)
class Float(Dtype):
    """Any dtype that rounds. The figures of a complex one are those of each part."""

    kind: str = "float"
    accumulator: str = "float32"  # What a sound kernel sums it in.
    offset: tuple[float, float]  # The mean of `offset` data, in spreads: as far as the spread still shows.
    span: tuple[int, int]  # Powers of two that bound `wide` data, so that products of a few stay finite.
    depth: tuple[int, int]  # How far below zero `negative` data lies, so that exp underflows, and its spread.
    coarse_bits: int  # The significand of the next format down, to which the audit rounds it.
    sharpness: float | None = None  # The uniform error that the audit requires to fail; if None, √unit.

    @cached_property
    def info(self) -> Any:
        return ml_dtypes.finfo(self.host)

    @cached_property
    def unit(self) -> float:
        """The unit roundoff."""
        return float(self.info.eps) / 2

    @cached_property
    def smallest_normal(self) -> float:
        return float(self.info.smallest_normal)

    @cached_property
    def largest(self) -> float:
        return float(self.info.max)


# fmt: off
_RECORDS = (
    Float("float16", "F16", spellings=("fp16", "half"),
          offset=(50, 100), span=(-10, 6), depth=(120, 2), coarse_bits=4, sharpness=0.003),
    Float("bfloat16", "BF16",
          offset=(4, 8), span=(-20, 20), depth=(120, 8), coarse_bits=4, sharpness=0.02),
    Float("float32", "F32", spellings=("fp32",),
          offset=(3e3, 1e4), span=(-20, 20), depth=(120, 2), coarse_bits=11),
    Float("float64", "F64", spellings=("fp64", "double"), accumulator="float64",
          offset=(1e7, 1e8), span=(-40, 40), depth=(800, 2), coarse_bits=24),
    Float("complex64", "C64", kind="complex", spellings=("cfloat",), is_default=False,
          accumulator="complex64", offset=(3e3, 1e4), span=(-20, 20), depth=(120, 2), coarse_bits=11),
    Float("complex128", "C128", kind="complex", spellings=("cdouble",), is_default=False,
          accumulator="complex128", offset=(1e7, 1e8), span=(-40, 40), depth=(800, 2), coarse_bits=24),
    Float("float8_e4m3fn", "F8_E4M3", spellings=("e4m3",), is_default=False, is_storage=True,
          offset=(1, 2), span=(-6, 8), depth=(120, 16), coarse_bits=2),
    Float("float8_e5m2", "F8_E5M2", spellings=("e5m2",), is_default=False, is_storage=True,
          offset=(1, 2), span=(-14, 15), depth=(120, 16), coarse_bits=1),
    Float("float4_e2m1fn", "F4_E2M1", spellings=("e2m1",), is_default=False, is_storage=True,
          offset=(1, 2), span=(-1, 2), depth=(2, 1), coarse_bits=1),
    Dtype("int4", "I4", is_default=False, is_storage=True),
    Dtype("uint4", "U4", is_default=False, is_storage=True),
    Dtype("int8", "I8"), Dtype("uint8", "U8"), Dtype("int16", "I16"), Dtype("uint16", "U16"),
    Dtype("int32", "I32"), Dtype("uint32", "U32"), Dtype("int64", "I64"), Dtype("uint64", "U64"),
    Dtype("bool", "BOOL", "bool", ("boolean",)),
)
# fmt: on

# Arithmetic that a backend's `precision` may name besides dtypes: what it is stored as, and its roundoff.
SHORTENED = {"tf32": ("float32", 2.0**-11)}

DTYPES = {record.name: record for record in _RECORDS}
DEFAULT_DTYPES = tuple(record.name for record in _RECORDS if record.is_default)
FLOATS = {record.name: record for record in _RECORDS if isinstance(record, Float)}
DIFFERENTIABLE = frozenset(name for name, record in FLOATS.items() if not record.is_storage)
NARROW_FLOATS = frozenset(name for name in DIFFERENTIABLE if FLOATS[name].accumulator != name)

_BY_HOST = {record.host: record for record in _RECORDS}
_FLOATS_BY_HOST = {record.host: record for record in FLOATS.values()}
_SPELLINGS = {word: one.name for one in _RECORDS for word in (one.name, one.code.lower(), *one.spellings)}


def dtype_name(dtype: Any) -> str:
    """The standard name of a dtype, a scalar type or a spelling such as `fp32`."""
    spelling = dtype if isinstance(dtype, str) else getattr(dtype, "__name__", str(dtype))
    if name := _SPELLINGS.get(spelling.strip().lower()):
        return name
    raise UsageError(unknown("dtype", spelling, DTYPES))


def as_dtype(dtype: Any) -> np.dtype:
    return DTYPES[dtype_name(dtype)].host


def is_float(dtype: np.dtype) -> bool:
    """Real or complex."""
    return dtype in _FLOATS_BY_HOST


def is_complex(dtype: np.dtype) -> bool:
    return dtype.kind == "c"


def is_storage(dtype: np.dtype) -> bool:
    return dtype in _BY_HOST and _BY_HOST[dtype].is_storage


def is_integer(dtype: np.dtype) -> bool:
    """NumPy's own `kind` says nothing of the types that ml_dtypes adds."""
    return dtype.kind in "iu" or (dtype in _BY_HOST and _BY_HOST[dtype].kind == "int")


def bits_of(dtype: np.dtype) -> int:
    return int((ml_dtypes.finfo if is_float(dtype) else ml_dtypes.iinfo)(dtype).bits)


def limits_of(dtype: np.dtype) -> tuple[int, int]:
    """The least and the greatest value of an integer dtype."""
    return int(ml_dtypes.iinfo(dtype).min), int(ml_dtypes.iinfo(dtype).max)


def optional_among(dtypes: Iterable[Any]) -> set[str]:
    """The names of those that a backend gets only if it names them. Anything but a dtype is passed over."""
    records = (_BY_HOST.get(one) for one in dtypes if isinstance(one, np.dtype))
    return {record.name for record in records if record and not record.is_default}


def float_of(dtype: np.dtype) -> Float:
    return _FLOATS_BY_HOST[dtype]


def short_name(name: str) -> str:
    return DTYPES[name].code.lower() if name in DTYPES else name


def in_dtype_order(names: Iterable[str]) -> list[str]:
    """Without repeats. A results file may name dtypes of a later release, which come last."""
    names = set(names)
    return [name for name in DTYPES if name in names] + sorted(names.difference(DTYPES))


def widen(array: np.ndarray) -> np.ndarray:
    """A private C-contiguous copy: in float64 or complex128 if it is floating, and in a byte if 4 bits."""
    if is_float(array.dtype):
        return np.array(array, wide_of(array.dtype), order="C")
    return np.array(array, np.int8 if is_storage(array.dtype) else None, order="C")


def wide_of(dtype: np.dtype) -> type:
    return complex if dtype.kind == "c" else float


def as_wide(array: Any) -> np.ndarray:
    """In float64, or in complex128 if it is complex. It may be the array itself."""
    array = np.asarray(array)
    return array.astype(wide_of(array.dtype), copy=False)
