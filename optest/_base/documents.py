"""Validating a YAML document against a pydantic model, with located, readable mistakes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

import pydantic
from pydantic import TypeAdapter, ValidationError

from optest._base.errors import unknown
from optest._base.yaml_files import MAX_MISTAKES, FileErrors, Found, Place, locate

T = TypeVar("T")

_SALVAGING = "salvaging"
_MESSAGES = {
    "missing": "this key is required",
    "string_type": "must be text",
    "string_too_short": "must not be empty",
    **dict.fromkeys(["model_type", "dict_type"], "must be a mapping of keys to values"),
    **dict.fromkeys(["list_type", "tuple_type"], "must be a list"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "must be true or false"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "must be a whole number"),
    **dict.fromkeys(["float_type", "float_parsing"], "must be a number"),
}


class OrInSchema:
    """Adds to a field's JSON Schema the shorthands that its validator accepts."""

    def __init__(self, *shorthands: Mapping[str, Any], item: bool = False) -> None:
        self.shorthands, self.item = shorthands, item

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: Any) -> dict[str, Any]:
        schema = handler(core_schema)
        return {"anyOf": [schema, *self.shorthands, *([schema["items"]] if self.item else [])]}


# One value where a list is due stands for a list of one.
Several = Annotated[
    list[T],
    pydantic.BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    OrInSchema(item=True),
]


@dataclass
class _StrayKey:
    section: type["Section"]
    key: str


@dataclass
class _Unset:
    advice: str


class Section(pydantic.BaseModel):
    """A mapping in a user's file. An unknown key is a mistake; a key left empty is as if absent.

    A flag left empty is a mistake too: whoever writes `{grad}` does not mean false.
    """

    model_config = pydantic.ConfigDict(extra="forbid", defer_build=True)

    ADVICE: ClassVar[Mapping[str, str]] = {}  # For unknown keys that are no misspelling.
    FLAGS: ClassVar[Collection[str]] = ()  # Besides the keys whose type is bool.
    NEVER_NULL: ClassVar[
        Mapping[str, str]
    ] = {}  # With advice, keys that must have a value if they are there.
    STAND_INS: ClassVar[Mapping[str, Any]] = {}  # For required keys that are lost.

    @property
    def lost(self) -> frozenset[str]:
        """In a salvaged document, the keys that a mistake has left at their defaults."""
        return self.__dict__.get("_lost", frozenset())

    @classmethod
    def from_shorthand(cls, data: Any) -> Any:
        return data

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _read(cls, data: Any, handler: Any, info: pydantic.ValidationInfo) -> Self:
        data, keys = cls.from_shorthand(data), _keys(cls)
        if not isinstance(data, dict):
            return handler(data)
        data = {
            key: value if key in keys else _StrayKey(cls, key)
            for key, value in (data | _unset(cls, data)).items()
            if value is not None or key not in keys or key == "default"
        }
        try:
            return handler(data)
        except ValidationError as error:
            if info.context != _SALVAGING:
                raise
            wrong = {str(detail["loc"][0]) for detail in error.errors() if detail["loc"]}
        section = handler({**cls.STAND_INS, **{key: data[key] for key in data.keys() - wrong}})
        # An unknown key may have been meant as any of those that are absent.
        section.__dict__["_lost"] = frozenset(wrong | (keys - data.keys() if wrong - keys else set()))
        return section


class Located(Section):
    _place: Place = pydantic.PrivateAttr()  # Set by whoever reads the file.

    @property
    def place(self) -> Place:
        return self._place


def validate(model: type[T], document: Any, path: Path, earlier: Iterable[tuple[Place, str]] = ()) -> T:
    """The document as `model`, or FileErrors with all of its mistakes and the `earlier` ones."""
    mistakes = list(earlier)
    try:
        value = adapter_for(model).validate_python(document)
    except ValidationError as error:
        mistakes += _located(error.errors(), document, path)
    if mistakes:
        raise FileErrors(mistakes)
    return value


def salvage(model: type[T], document: Any, path: Path) -> tuple[T, Found]:
    """As much of a mapping as is valid, so that further checks can run, and the mistakes in the rest."""
    adapter = adapter_for(model)
    try:
        return adapter.validate_python(document), []
    except ValidationError as error:
        mistakes = list(_located(error.errors(), document, path))
    if len(mistakes) > MAX_MISTAKES:
        raise FileErrors(mistakes)
    return adapter.validate_python(document, context=_SALVAGING), mistakes


def mistakes_in_part(model: type[T], document: Any, path: Path) -> Found:
    """Those of a document that is known to be incomplete."""
    try:
        adapter_for(model).validate_python(document)
    except ValidationError as error:
        return list(_located([d for d in error.errors() if d["type"] != "missing"], document, path))
    return []


# Building one takes longer than reading several specs.
adapter_for: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@cache
def _keys(section: type[Section]) -> set[str]:
    return {field.alias or name for name, field in section.model_fields.items()}


@cache
def _flags(section: type[Section]) -> set[str]:
    fields = section.model_fields.items()
    return {*section.FLAGS, *(f.alias or name for name, f in fields if f.annotation in (bool, bool | None))}


def _unset(section: type[Section], data: dict[str, Any]) -> dict[str, _Unset]:
    found, places = {}, getattr(data, "places", {})
    for key in (key for key, value in data.items() if value is None):
        if key in section.NEVER_NULL:
            found[key] = _Unset(section.NEVER_NULL[key])
        elif key in _flags(section) and key in places and places[key].word == "":
            found[key] = _Unset(f"write `{key}: true` or `{key}: false`")
    return found


def _located(details: list[Any], document: Any, path: Path) -> Iterator[tuple[Place, str]]:
    for detail in details[: MAX_MISTAKES + 1]:
        yield locate(document, detail["loc"], Place(path, 1)), _wording(detail)


def _wording(detail: Any) -> str:
    if isinstance(stray := detail["input"], _StrayKey):
        if advice := stray.section.ADVICE.get(stray.key):
            return f"unknown key {stray.key!r}: {advice}"
        return unknown("key", stray.key, _keys(stray.section))
    if isinstance(detail["input"], _Unset):
        message = f"it has no value; {detail['input'].advice}"
    elif detail["type"] == "value_error":
        message = str(detail["ctx"]["error"])
    else:
        message = _MESSAGES.get(detail["type"]) or detail["msg"].replace("Input should", "must")
    keys = [step for step in detail["loc"] if isinstance(step, str) and step != "[key]"]
    return f"{keys[-1]}: {message}" if keys else message
