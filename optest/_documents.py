"""Validating a YAML document against a pydantic model, with located, readable mistakes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError, model_validator


from optest._errors import unknown
from optest._yaml import FileErrors, Place, locate

T = TypeVar("T")

# One value where a list is due stands for a list of one.
Several = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]

_MESSAGES = {
    "missing": "this key is required",
    **dict.fromkeys(["model_type", "dict_type"], "must be a mapping of keys to values"),
    **dict.fromkeys(["list_type", "tuple_type"], "must be a list"),
}


class _StrayKey:
    def __init__(self, message: str) -> None:
        self.message = message


class Section(BaseModel):
    """A mapping in a user's file. An unknown key is a mistake; a key left empty is as if absent."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, data: Any) -> Any:
        data = cls.from_shorthand(data)
        if not isinstance(data, dict):
            return data
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        return {
            key: value if key in fields else _StrayKey(unknown("key", key, fields))
            for key, value in data.items()
            if value is not None or key not in fields or key == "default"
        }

    @classmethod
    def from_shorthand(cls, data: Any) -> Any:
        return data


def validate(model: type[T], document: Any, path: Path, earlier: Iterable[tuple[Place, str]] = ()) -> T:
    """The document as `model`, or FileErrors with all of its mistakes and the `earlier` ones."""
    mistakes = list(earlier)
    try:
        value = TypeAdapter(model).validate_python(document)
    except ValidationError as error:
        for detail in error.errors():
            mistakes.append((locate(document, detail["loc"], Place(path, 1)), _wording(detail)))
    if mistakes:
        raise FileErrors(mistakes)
    return value


def _wording(detail: Any) -> str:
    if isinstance(detail["input"], _StrayKey):
        return detail["input"].message
    if detail["type"] == "value_error":
        message = str(detail["ctx"]["error"])
    else:
        message = _MESSAGES.get(detail["type"]) or detail["msg"].replace("Input should", "must")
    keys = [step for step in detail["loc"] if isinstance(step, str) and step != "[key]"]
    return f"{keys[-1]}: {message}" if keys else message
