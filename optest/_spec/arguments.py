"""A caller's arguments, matched to a spec's inputs and attrs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optest._base.errors import unknown
from optest._base.operands import Ragged, map_arrays
from optest._spec.attrs import coerce_attr
from optest._spec.model import Attr, Input, Spec


def bind(
    spec: Spec, given: Sequence[Any], keywords: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Every input and attr by its own name, with aliases, defaults and types applied."""
    if len(given) > len(spec.inputs):
        raise TypeError(f"{spec.op} takes the inputs ({', '.join(spec.inputs)}), but got {len(given)}")
    names = spellings(spec)
    arguments = dict(zip(spec.inputs, given, strict=False))
    for spelling, value in keywords.items():
        if spelling not in names:
            raise TypeError(f"{spec.op}: {unknown('argument', spelling, names)}")
        if names[spelling] in arguments:
            raise TypeError(f"{spec.op} got {names[spelling]!r} twice, once as {spelling!r}")
        arguments[names[spelling]] = value
    inputs = {name: _input(spec, name, arguments.get(name)) for name in spec.inputs}
    attrs = {"seed": arguments.get("seed")} if spec.random else {}
    for name, attr in spec.attrs.items():
        if attr.required and name not in arguments and name not in attrs:
            raise TypeError(f"{spec.op} needs the attr {name!r}")
        try:
            attrs[name] = coerce_attr(attr, arguments.get(name, attr.default))
        except ValueError as error:
            raise TypeError(f"{spec.op}: {name}: {error}") from None
    return inputs, attrs


def spellings(spec: Spec) -> dict[str, str]:
    """The input or attr that each name or alias stands for."""
    declarations: list[tuple[str, Input | Attr]] = [*spec.inputs.items(), *spec.attrs.items()]
    names = {word: name for name, declared in declarations for word in (name, *declared.alias)}
    return names | ({"seed": "seed"} if spec.random else {})


def _input(spec: Spec, name: str, value: Any) -> Any:
    declared = spec.inputs[name]
    if value is None:
        if not declared.optional:
            raise TypeError(f"{spec.op} needs the input {name!r}")
        return None
    if declared.is_list:
        return [np.asarray(item) for item in value]
    if declared.ragged != isinstance(value, Ragged):
        wanted = "an optest.Ragged, with its lengths" if declared.ragged else "a plain array, without lengths"
        raise ValueError(f"{spec.op}: {name} must be {wanted}")
    return map_arrays(np.asarray, value) if declared.ragged else np.asarray(value)
