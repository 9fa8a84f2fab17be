"""Mistakes in how a spec's parts fit together, which no one key shows."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from optest._errors import SpecFault, unknown
from optest._spec.attrs import check_choice, parse_attr
from optest._spec.expressions import Expression, names_in
from optest._spec.model import LEADING, Accuracy, Attr, CaseSpec, Count, ErrorSpec, Like, Spec, Tensor

MAX_CASES = 10_000  # Entries times their sweeps, before the generator adds to them.
MAX_ATTR_VALUES = 200
MAX_ELEMENTS = 1 << 28
MAX_RANK = 32
RESERVED = ("out", "outputs", "saved", "needs")

Path = tuple[Any, ...]
Mistakes = Iterator[tuple[Path, str]]


def slug(text: str) -> str:
    """Text as it stands in a case id, free of glob and shell characters."""
    return re.sub(r"[^\w.+-]+", "_", text)


def tensors_of(tensor: Tensor | None) -> list[Tensor]:
    return [] if tensor is None else [tensor] if tensor.items is None else tensor.items


def extent_names(spec: Spec, entry: CaseSpec) -> list[str]:
    """The extents that the generator chooses for an entry, in order of appearance."""
    names: list[str] = []
    for tensor in (item for name in spec.inputs for item in tensors_of(entry.inputs.get(name))):
        names += [LEADING] * (LEADING in (tensor.shape or ())) + names_in(tensor.shape)
        names += names_in(tensor.lengths.count if isinstance(tensor.lengths, Count) else tensor.lengths)
    names += [
        name for name in names_in([*entry.attrs.values(), *entry.sweep.values()]) if name in entry.extents
    ]
    return [name for name in dict.fromkeys(names) if name not in spec.attrs]


def settle(spec: Spec) -> Mistakes:
    """Give attr values their types, in place, and yield each mistake with its path in the document."""
    yield from _declarations(spec)
    for name, attr in spec.attrs.items():
        yield from _attr(name, attr)
    labels = set()
    for section in ("cases", "errors", "bench"):
        for position, entry in enumerate(getattr(spec, section)):
            if slug(entry.name) in labels:
                yield (section, position, "name"), f"two cases are called {entry.name!r}"
            labels.add(slug(entry.name))
            yield from (((section, position, *path), message) for path, message in _entry(spec, entry))
    extents = {name for entry in spec.cases for name in extent_names(spec, entry)}
    yield from _spec_expressions(spec, {*extents, *spec.attrs, *spec.inputs})
    yield from _bounds(spec.extents, None if spec.extends else extents)
    if sum(math.prod(map(len, entry.sweep.values())) for entry in spec.cases + spec.errors) > MAX_CASES:
        yield ("cases",), f"the sweeps come to more than the limit of {MAX_CASES:,} cases"
    if sum(len(attr.choices + attr.tries) for attr in spec.attrs.values()) > MAX_ATTR_VALUES:
        yield ("attrs",), f"choices and try hold more than the limit of {MAX_ATTR_VALUES} values"


def _declarations(spec: Spec) -> Mistakes:
    if not (spec.reference or spec.law or spec.properties):
        yield ("op",), "nothing says what is right: give a reference, a law or properties"
    if spec.law and not spec.random:
        yield ("law",), "a law needs random: true"
    if spec.grad_inputs and not (spec.reference or spec.grad_reference):
        yield ("inputs", spec.grad_inputs[0]), "a gradient needs a reference or a grad_reference"
    if spec.grad_inputs and not spec.grad_outputs:
        yield ("outputs",), "an input has a gradient, but no output has"
    taken: set[str] = set()
    for section, declarations in (("inputs", spec.inputs), ("attrs", spec.attrs)):
        for name, declared in declarations.items():
            for word in (name, *declared.alias):
                if word in taken or (section == "attrs" and word in RESERVED):
                    yield (section, name), f"the name {word!r} is {'taken' if word in taken else 'reserved'}"
                taken.add(word)
            yield from _like(spec, (section, name), getattr(declared, "dtype", None))
    for name, output in spec.outputs.items():
        yield from _like(spec, ("outputs", name), output.dtype)
        yield from _known(("outputs", name, "is"), "input", filter(None, [output.overwrites]), spec.inputs)


def _like(spec: Spec, path: Path, dtype: Any) -> Mistakes:
    if isinstance(dtype, Like):
        leaders = [name for name, declared in spec.inputs.items() if not isinstance(declared.dtype, Like)]
        leaders += [name for name, attr in spec.attrs.items() if "dtype" in attr.type]
        if dtype.like not in leaders:
            yield (
                (*path, "dtype"),
                unknown("dtype, or input to follow,", dtype.like, [*leaders, *spec.dtypes]),
            )


def _attr(name: str, attr: Attr) -> Mistakes:
    choices, attr.choices = attr.choices, []
    attr.choices = yield from _parsed(("attrs", name, "choices"), attr, choices)
    attr.tries = yield from _parsed(("attrs", name, "try"), attr, attr.tries)
    if not attr.required:
        (attr.default,) = yield from _parsed(("attrs", name, "default"), attr, [attr.default])
        if names_in(attr.default):
            yield ("attrs", name, "default"), f"{name}: the default {attr.default!r} is no {attr.type[0]}"


def _parsed(path: Path, attr: Attr, values: list[Any], lenient: bool = False) -> Any:
    parsed = []
    for position, value in enumerate(values):
        try:
            value = parse_attr(attr, value)
            check_choice(attr, value)
        except (ValueError, SpecFault) as error:
            if not lenient:
                yield (*path, position), str(error)
        parsed.append(str(value) if isinstance(value, str) else value)
    return parsed


def _entry(spec: Spec, entry: CaseSpec) -> Mistakes:
    is_error = isinstance(entry, ErrorSpec)
    yield from _known(("inputs",), "input", entry.inputs, spec.inputs)
    yield from _known(("attrs",), "attr", entry.attrs, spec.attrs)
    yield from _known(("sweep",), "attr", entry.sweep, spec.attrs)
    for name, attr in spec.attrs.items():
        if name in entry.attrs:
            (entry.attrs[name],) = yield from _parsed(("attrs", name), attr, [entry.attrs[name]], is_error)
        if name in entry.sweep:
            entry.sweep[name] = yield from _parsed(("sweep", name), attr, entry.sweep[name], is_error)
            if name in entry.attrs or not entry.sweep[name]:
                yield ("sweep", name), f"a swept attr needs values, and no place under attrs: {name}"
        elif attr.required and name not in entry.attrs and name != "seed":
            if not (attr.choices or attr.tries or attr.type == ["bool"]):
                yield (), f"case {entry.name!r} gives no value for the required attr {name!r}"
    extents = extent_names(spec, entry)
    known = {*extents, *spec.attrs, *spec.inputs}
    for name, declared in spec.inputs.items():
        tensor = entry.inputs.get(name)
        if name in extents:
            yield ("inputs",), f"{name!r} is an input, so it cannot name an extent too"
        if tensor is None:
            if not (declared.optional or entry.make or spec.make or set(entry.inputs) - set(spec.inputs)):
                yield ("inputs",), f"case {entry.name!r} gives no shape for the input {name!r}"
        elif declared.is_list != (tensor.items is not None):
            yield ("inputs", name), f"{name}: items goes with list: true, and only with it"
        for item in tensors_of(tensor):
            yield from (
                (("inputs", name), f"{name}: {flaw}") for flaw in _flaws(item, declared.ragged, is_error)
            )
            yield from _like(spec, ("inputs", name), item.dtype)
            yield from _names(("inputs", name, "range"), item.range, known)
    for key in ("attrs", "sweep"):
        for name, value in getattr(entry, key).items():
            yield from _names((key, name), value, known)
    yield from _names(("where",), entry.where, known)
    yield from _bounds(entry.extents, extents)


def _flaws(tensor: Tensor, ragged: bool, is_error: bool) -> Iterator[str]:
    shape = tensor.shape or []
    numbers = [extent for extent in shape if isinstance(extent, int)]
    if tensor.shape is None and tensor.value is None:
        yield "give a shape or a value"
    if shape.count(LEADING) > 1:
        yield "a shape holds ... once at most"
    if len(shape) > MAX_RANK:
        yield f"the rank is past the limit of {MAX_RANK}"
    elif math.prod(filter(None, numbers)) > MAX_ELEMENTS:
        yield f"the shape is past the limit of {MAX_ELEMENTS:,} elements"
    if tensor.lengths is not None and not ragged:
        yield "lengths goes with ragged: true"
    if isinstance(tensor.lengths, list) and numbers == shape and not (is_error or names_in(tensor.lengths)):
        if shape and all(isinstance(n, int) for n in tensor.lengths) and sum(tensor.lengths) != shape[0]:
            yield f"the lengths add up to {sum(tensor.lengths)}, not to the {shape[0]} rows"
    if tensor.range and not any(isinstance(end, Expression) for end in tensor.range):
        if not tensor.range[0] < tensor.range[1]:
            yield f"the range {tensor.range} is empty: it leaves out its upper end"
    if tensor.value is not None:
        try:
            literal = np.array(tensor.value)
            if literal.dtype.kind not in "biuf":
                raise ValueError
            if tensor.shape is not None and numbers == shape and literal.size != math.prod(numbers):
                np.broadcast_to(literal, numbers)
        except ValueError:
            yield "value must be numbers, in rows of equal length that fit the shape"


def _spec_expressions(spec: Spec, known: set[str]) -> Mistakes:
    yield from _names(("where",), spec.where, known)
    facts: list[tuple[Path, Accuracy | None]] = [((), spec.accuracy)]
    facts += [(("outputs", name), output.accuracy) for name, output in spec.outputs.items()]
    for name, declared in spec.inputs.items():
        facts.append((("inputs", name), declared.accuracy))
        yield from _names(("inputs", name, "range"), declared.range, known)
        yield from _names(("inputs", name, "mutates"), declared.mutates, known)
    for name, attr in spec.attrs.items():
        yield from _names(("attrs", name, "try"), attr.tries, known)
    for path, accuracy in facts:
        for key, fact in accuracy or ():
            if isinstance(fact, dict):
                yield from _known((*path, "accuracy", key), "input", fact, spec.inputs)
                fact = list(fact.values())
            yield from _names((*path, "accuracy", key), fact, {*known, *spec.outputs})


def _bounds(bounds: dict[str, Any], extents: Iterable[str] | None) -> Mistakes:
    if extents is not None:
        yield from _known(("extents",), "extent", bounds, extents)
    for name, (least, most) in bounds.items():
        if most is not None and most < least:
            yield ("extents", name), f"{name}: the least, {least}, is above the most, {most}"
        if least > MAX_ELEMENTS:
            yield ("extents", name), f"{name}: past the limit of {MAX_ELEMENTS:,} elements"


def _names(path: Path, value: Any, known: Iterable[str]) -> Mistakes:
    return _known(path, "name", names_in(value), known)


def _known(path: Path, kind: str, names: Iterable[str], valid: Iterable[str]) -> Mistakes:
    return (((*path, name), unknown(kind, name, valid)) for name in names if name not in valid)
