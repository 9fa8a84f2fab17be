"""A spec in words: its signature, and the facts about each of its parts."""

from collections.abc import Iterator
from typing import Any

from optest._spec.consistency import accuracy_facts
from optest._spec.model import Attr, Input, Like, Output, Spec


def signature(spec: Spec) -> str:
    """As a kernel is called."""
    inputs = [f"{name}=None" if declared.optional else name for name, declared in spec.inputs.items()]
    attrs = [name if one.required else f"{name}={literal(one.default)}" for name, one in spec.attrs.items()]
    if spec.random and "seed" not in spec.attrs:
        attrs.append("seed")
    parameters = [*inputs, "*", *attrs] if attrs else inputs
    return f"{spec.op}({', '.join(parameters)}) -> {', '.join(spec.outputs)}"


def parts(spec: Spec) -> Iterator[tuple[str, str, str]]:
    """The kind, the name and a description of each input, attr and output."""
    for name, declared in spec.inputs.items():
        yield "input", name, _joined(*_input(declared), _aliases(declared.alias))
    for name, attr in spec.attrs.items():
        yield "attr", name, _joined(*_attr(attr), _aliases(attr.alias))
    for name, output in spec.outputs.items():
        yield "output", name, _joined(*_output(output), _lacks_cotangent(spec, name) and "no cotangent")


def facts(spec: Spec) -> list[str]:
    named = [([step for step in path if step != "accuracy"], fact) for path, fact in accuracy_facts(spec)]
    return [f"{'.'.join(steps)}: {fact}" for steps, fact in named]


def judged_by(spec: Spec) -> list[str]:
    return [
        key for key in ("reference", "canonical", "law", "properties", "grad_reference") if getattr(spec, key)
    ]


def literal(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({literal(value[0])},)" if len(value) == 1 else f"({', '.join(map(literal, value))})"
    return repr(value) if isinstance(value, str) else str(value)


def _input(declared: Input) -> Iterator[Any]:
    yield _dtype(declared.dtype)
    yield declared.is_list and "a list of arrays"
    yield declared.ragged and "ragged"
    yield declared.optional and "optional"
    yield declared.range and "in [{}, {})".format(*declared.range)
    yield declared.grad and "has a gradient"
    if declared.mutates:
        yield "changed in place" if declared.mutates is True else f"changed in place if {declared.mutates}"


def _attr(attr: Attr) -> Iterator[Any]:
    yield " or ".join(attr.type)
    yield attr.required and "required"
    yield attr.choices and f"one of {', '.join(map(literal, attr.choices))}"


def _output(output: Output) -> Iterator[Any]:
    yield f"is {output.overwrites}, changed in place" if output.overwrites else _dtype(output.dtype)
    yield output.integer_dtype and f"{output.integer_dtype} if that is not floating"
    yield output.is_list and "a list of arrays"


def _lacks_cotangent(spec: Spec, name: str) -> bool:
    return bool(spec.grad_inputs) and name not in spec.grad_outputs


def _dtype(dtype: Any) -> str:
    if isinstance(dtype, Like):
        return f"dtype follows {dtype.like}"
    return " or ".join(dtype) if isinstance(dtype, list) else dtype or "the case's dtype"


def _aliases(names: list[str]) -> Any:
    return names and f"also called {' or '.join(names)}"


def _joined(*phrases: Any) -> str:
    return "; ".join(filter(None, phrases))
