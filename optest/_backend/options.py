"""What a backend, or one kernel of it, promises and asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, NamedTuple

from optest._base.dtypes import DEFAULT_DTYPES, FLOATS, SHORTENED, dtype_name
from optest._base.errors import UsageError, unknown
from optest._trace.arithmetic import Precision

DOUT, OUTPUTS = "dout", "outputs"  # What a kernel may destroy besides inputs.


class Destroyed(NamedTuple):
    forward: tuple[str, ...] = ()
    grad: tuple[str, ...] = ()


@dataclass(frozen=True)
class Options:
    dtypes: tuple[str, ...] = DEFAULT_DTYPES
    index_dtypes: tuple[str, ...] = DEFAULT_DTYPES
    strided: bool = False
    rejects: tuple[type[BaseException], ...] | Literal["exact"] | None = None
    out: bool | Literal["zeroed"] = False
    precision: Mapping[str, str] = field(default_factory=dict)
    accumulate: Mapping[str, str] = field(default_factory=dict)
    normwise: bool = False
    finite_only: bool = False
    deterministic: bool = True
    in_place: bool = True
    where: str | None = None
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    destroys: Destroyed = field(default_factory=Destroyed)
    batch_invariant: bool = False
    compiles: bool = False

    @property
    def arithmetic(self) -> Precision:
        """A declared accumulator that is as wide as the usual one changes nothing."""
        narrow = [
            (dtype, used)
            for dtype, used in self.accumulate.items()
            if dtype in FLOATS and FLOATS[used].unit > FLOATS[FLOATS[dtype].accumulator].unit
        ]
        return Precision(tuple(self.precision.items()), tuple(narrow), self.normwise)

    def updated(self, changes: Mapping[str, Any]) -> "Options":
        checked = {name: _checked(name, value) for name, value in changes.items()}
        return replace(self, **checked) if checked else self


def _checked(name: str, value: Any) -> Any:
    match name:
        case "dtypes" | "index_dtypes":
            return DEFAULT_DTYPES if value is None else tuple(map(dtype_name, _several(value)))
        case "precision":
            return {dtype_name(dtype): _arithmetic(used) for dtype, used in (value or {}).items()}
        case "accumulate":
            by_case = value if isinstance(value, Mapping) else dict.fromkeys(FLOATS if value else (), value)
            return {dtype_name(dtype): _sums(used) for dtype, used in by_case.items()}
        case "rejects" if value in (None, "exact"):
            return value
        case "rejects":
            kinds = _several(value)
            if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
                raise UsageError(f"rejects takes exception classes, 'exact' or None, not {value!r}")
            return kinds
        case "out" if value == "zeroed":
            return value
        case "where":
            return None if value is None else _condition(value)
        case "values":
            return _value_classes({} if value is None else value)
        case "destroys":
            return _destroyed(value or ())
    if name not in (names := [option.name for option in fields(Options)]):
        raise UsageError(unknown("backend option", name, names))
    if value not in (True, False):
        choices = "True, False or 'zeroed'" if name == "out" else "True or False"
        raise UsageError(f"{name} takes {choices}, not {value!r}")
    return bool(value)


def _several(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple | set | frozenset) else (value,)


def _condition(text: Any) -> str:
    if not isinstance(text, str):
        raise UsageError(f'where takes a condition in a string, such as "x.ndim == 2", not {text!r}')
    return " ".join(text.split())


def _value_classes(chosen: Any) -> dict[str, tuple[str, ...]]:
    if not isinstance(chosen, Mapping) or chosen.keys() - {"only", "without"}:
        raise UsageError(f'values takes {{"without": [...]}} or {{"only": [...]}}, not {chosen!r}')
    return {key: tuple(map(str, _several(names))) for key, names in chosen.items()}


def _destroyed(value: Any) -> Destroyed:
    by_direction = value if isinstance(value, Mapping) else dict.fromkeys(Destroyed._fields, value)
    for direction, names in by_direction.items():
        if direction not in Destroyed._fields:
            raise UsageError(f"destroys: {unknown('direction', direction, Destroyed._fields)}")
        if not all(isinstance(name, str) for name in _several(names)):
            raise UsageError(f'destroys takes the names of inputs, "dout" or "outputs", not {names!r}')
    return Destroyed(**{direction: _several(names) for direction, names in by_direction.items()})


def _sums(name: Any) -> str:
    if dtype_name(name) not in FLOATS:
        raise UsageError(
            f"accumulate takes a floating dtype, or a mapping of them by case dtype, not {name!r}"
        )
    return dtype_name(name)


def _arithmetic(name: Any) -> str:
    if str(name).lower() in SHORTENED:
        return str(name).lower()
    if dtype_name(name) not in FLOATS:
        raise UsageError(unknown("precision", name, [*FLOATS, *SHORTENED]))
    return dtype_name(name)
