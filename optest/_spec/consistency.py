"""Mistakes in how a spec's parts fit together, which no one key shows.

A salvaged spec has lost some keys to other mistakes. A check that would only echo such a loss is left out.
"""

import math
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from optest._base.dtypes import DTYPES
from optest._base.errors import SpecFault, unknown
from optest._base.parameters import RESERVED
from optest._spec.attrs import check_choice, parse_attr
from optest._spec.expressions import Expression, names_in
from optest._spec.limits import ENTRY_LISTS, MAX_ELEMENTS, MAX_NAMES, MAX_RANK
from optest._spec.model import LEADING, LIKE, Accuracy, Attr, CaseSpec, Count, ErrorSpec, Like, Spec, Tensor

Path = tuple[Any, ...]
Mistakes = Iterator[tuple[Path, str]]
Names = Collection[str] | None  # None where some may be lost, so that no name can be called unknown.


@lru_cache(maxsize=4096)
def slug(text: str) -> str:
    """Text as it stands in a case id, free of glob and shell characters."""
    return re.sub(r"[^\w.+-]+", "_", text)


def tensors_of(tensor: Tensor | None) -> list[Tensor]:
    return [] if tensor is None else [tensor] if tensor.items is None else tensor.items


def extent_names(spec: Spec, entry: CaseSpec) -> list[str]:
    """The extents that the generator chooses for an entry, in order of appearance."""
    names: list[str] = []
    for tensor in (item for name in spec.inputs for item in tensors_of(entry.inputs.get(name))):
        if LEADING in (tensor.shape or ()):
            names.append(LEADING)
        names += names_in(tensor.shape)
        names += names_in(tensor.lengths.count if isinstance(tensor.lengths, Count) else tensor.lengths)
    in_attrs = names_in([*entry.attrs.values(), *entry.sweep.values()])
    names += [name for name in in_attrs if name in entry.extents]
    return [name for name in dict.fromkeys(names) if name not in spec.attrs]


def accuracy_facts(spec: Spec) -> Iterator[tuple[Path, Any]]:
    """Every fact that the spec states, with its path in the document."""
    owners: list[tuple[Path, Accuracy | None]] = [((), spec.accuracy)]
    owners += [(("outputs", name), output.accuracy) for name, output in spec.outputs.items()]
    owners += [(("inputs", name), declared.accuracy) for name, declared in spec.inputs.items()]
    for path, accuracy in owners:
        for key, fact in accuracy or ():
            if isinstance(fact, dict):
                yield from (((*path, "accuracy", key, name), own) for name, own in fact.items())
            elif fact is not None:
                yield (*path, "accuracy", key), fact


def settle(spec: Spec) -> Mistakes:
    """Give attr values their types, in place, and yield each mistake with its path in the document."""
    yield from _essentials(spec)
    yield from _declarations(spec)
    for name, attr in spec.attrs.items():
        yield from _attr(name, attr)
        yield from _blank_flag(spec, ("attrs", name, "default"), name)
    labels = set()
    for section in (section for section in ENTRY_LISTS if section not in spec.lost):
        for position, entry in enumerate(getattr(spec, section)):
            if slug(entry.name) in labels and "name" not in entry.lost:
                yield (section, position, "name"), f"two cases are called {entry.name!r}"
            labels.add(slug(entry.name))
            for name in entry.attrs:
                yield from _blank_flag(spec, (section, position, "attrs", name), name)
            yield from (((section, position, *path), message) for path, message in _entry(spec, entry))
    extents = _union(*(_extents(spec, entry) for entry in spec.cases)) if "cases" not in spec.lost else None
    yield from _spec_expressions(spec, extents)
    yield from _bounds(spec.extents, None if spec.extends else extents)


def _declared(spec: Spec, section: str) -> Names:
    return None if section in spec.lost else getattr(spec, section)


def _extents(spec: Spec, entry: CaseSpec) -> Names:
    tensors = [item for tensor in entry.inputs.values() if tensor for item in (tensor, *(tensor.items or ()))]
    has_lost = spec.lost & {"inputs", "attrs"} or entry.lost & {"inputs", "attrs", "sweep", "extents"}
    given = entry.attrs.keys() | entry.sweep.keys()
    has_unread_attr = any(name not in spec.attrs or "type" in spec.attrs[name].lost for name in given)
    if has_lost or any(tensor.lost for tensor in tensors) or entry.inputs.keys() - spec.inputs.keys():
        return None
    if has_unread_attr and entry.extents:
        return None
    return extent_names(spec, entry)


def _union(*groups: Names) -> Names:
    return None if None in groups else {name for group in groups for name in group or ()}


def _essentials(spec: Spec) -> Mistakes:
    def has(*keys: str) -> bool:
        return any(getattr(spec, key) or key in spec.lost for key in keys)

    if not has("reference", "law", "properties"):
        yield ("op",), "nothing says what is right: give a reference, a law or properties"
    elif spec.grad_inputs and not has("reference", "grad_reference"):
        yield ("inputs", spec.grad_inputs[0]), "a gradient needs a reference or a grad_reference"
    if spec.canonical and not has("reference"):
        yield ("canonical",), "a canonical form needs a reference, whose form it is compared with"
    if spec.canonical and spec.grad_reference:
        yield ("canonical",), "gradients are checked through canonical, and so cannot have a grad_reference"
    if spec.law and not has("random"):
        yield ("law",), "a law needs random: true"
    if spec.grad_inputs and not spec.grad_outputs and not any(out.lost for out in spec.outputs.values()):
        yield ("outputs",), "an input has a gradient, but no output has"


def _declarations(spec: Spec) -> Mistakes:
    taken: set[str] = set()
    for section, declarations in (("inputs", spec.inputs), ("attrs", spec.attrs)):
        for name, declared in declarations.items():
            for word in (name, *declared.alias):
                if word in taken or (section == "attrs" and word in RESERVED):
                    yield (section, name), f"the name {word!r} is {'taken' if word in taken else 'reserved'}"
                taken.add(word)
    for name, declared in spec.inputs.items():
        yield from _like(spec, ("inputs", name), declared.dtype)
        yield from ((("inputs", name, "range"), f"{name}: {flaw}") for flaw in _range_flaws(declared.range))
        if declared.ragged and declared.is_list:
            yield ("inputs", name), f"{name}: an input is ragged or a list, not both"
    for name, output in spec.outputs.items():
        yield from _like(spec, ("outputs", name), output.dtype)
        overwritten = filter(None, [output.overwrites])
        yield from _known(("outputs", name, "is"), "input", overwritten, _declared(spec, "inputs"))


def _like(spec: Spec, path: Path, dtype: Any) -> Mistakes:
    if not spec.lost & {"inputs", "attrs"}:
        leaders = [name for name, declared in spec.inputs.items() if not _followed(declared.dtype)]
        leaders += [name for name, attr in spec.attrs.items() if "dtype" in attr.type or "type" in attr.lost]
        for name in (name for name in _followed(dtype) if name not in leaders):
            yield (*path, "dtype"), unknown("dtype, or input to follow,", name, [*leaders, *DTYPES])


def _followed(dtype: Any) -> list[str]:
    if isinstance(dtype, list):
        return [name.removeprefix(LIKE) for name in dtype if name.startswith(LIKE)]
    return [dtype.like] if isinstance(dtype, Like) else []


def _attr(name: str, attr: Attr) -> Mistakes:
    choices, attr.choices = attr.choices, []
    attr.choices = yield from _parsed(("attrs", name, "choices"), name, attr, choices)
    attr.tries = yield from _parsed(("attrs", name, "try"), name, attr, attr.tries)
    if not attr.required:
        (attr.default,) = yield from _parsed(("attrs", name, "default"), name, attr, [attr.default])
        if names_in(attr.default):
            yield ("attrs", name, "default"), f"{name}: the default {attr.default!r} is no {attr.type[0]}"


def _blank_flag(spec: Spec, path: Path, name: str) -> Mistakes:
    """`{causal}` would be null, which a kernel takes for false."""
    if name in spec.attrs and "bool" in spec.attrs[name].type and spec.place_of(*path).word == "":
        yield path, f"{name}: it has no value; write true, false or null"


def _parsed(path: Path, name: str, attr: Attr, values: list[Any], lenient: bool = False) -> Any:
    parsed = []
    for position, value in enumerate(values):
        try:
            if "type" not in attr.lost:
                value = parse_attr(attr, value)
                check_choice(attr, value)
        except (ValueError, SpecFault) as error:
            if not lenient:
                yield (*path, position), f"{name}: {error}"
        parsed.append(str(value) if isinstance(value, str) else value)
    return parsed


def _entry(spec: Spec, entry: CaseSpec) -> Mistakes:
    yield from _entry_attrs(spec, entry)  # First, since their expressions may name extents.
    extents = _extents(spec, entry)
    known = _union(extents, spec.attrs, spec.inputs)
    for key in ("attrs", "sweep"):
        yield from _known((key,), "attr", getattr(entry, key), _declared(spec, "attrs"))
        for name, value in getattr(entry, key).items():
            yield from _names((key, name), value, known)
    yield from _entry_inputs(spec, entry, known)
    yield from _names(("where",), entry.where, known)
    yield from _bounds(entry.extents, extents)
    for name in set(extents or ()) & spec.inputs.keys():
        yield ("inputs",), f"{name!r} is an input, so it cannot name an extent too"
    if len(extents or ()) > MAX_NAMES:
        yield ("inputs",), f"more than the limit of {MAX_NAMES} named extents"
    tensors = [item for tensor in entry.inputs.values() for item in tensors_of(tensor)]
    if sum(_least_elements(tensor, spec.extents | entry.extents) for tensor in tensors) > MAX_ELEMENTS:
        yield ("inputs",), f"case {entry.name!r} is past the limit of {MAX_ELEMENTS:,} elements"


def _least_elements(tensor: Tensor, bounds: dict[str, Any]) -> int:
    """Extents of 0 count as 1, since the others still size the outputs."""
    shape = (tensor.shape or [])[: MAX_RANK + 1]
    return math.prod((n if isinstance(n, int) else bounds.get(str(n), [1])[0]) or 1 for n in shape)


def _entry_attrs(spec: Spec, entry: CaseSpec) -> Mistakes:
    is_error, given = isinstance(entry, ErrorSpec), entry.attrs.keys() | entry.sweep.keys()
    may_be_elsewhere = entry.lost & {"attrs", "sweep"} or given - spec.attrs.keys()
    for name, attr in spec.attrs.items():
        if name in entry.attrs:
            values = [entry.attrs[name]]
            (entry.attrs[name],) = yield from _parsed(("attrs", name), name, attr, values, is_error)
        if name in entry.sweep:
            entry.sweep[name] = yield from _parsed(("sweep", name), name, attr, entry.sweep[name], is_error)
            if name in entry.attrs or not entry.sweep[name]:
                yield ("sweep", name), f"a swept attr needs values, and no place under attrs: {name}"
        has_values = not attr.required or attr.choices or attr.tries or attr.type == ["bool"]
        if not (has_values or name in given or name == "seed" or attr.lost or may_be_elsewhere):
            yield (), f"case {entry.name!r} gives no value for the required attr {name!r}"


def _entry_inputs(spec: Spec, entry: CaseSpec, known: Names) -> Mistakes:
    yield from _known(("inputs",), "input", entry.inputs, _declared(spec, "inputs"))
    has_lost = entry.lost & {"inputs", "make"} or "make" in spec.lost
    may_be_elsewhere = has_lost or entry.make or spec.make or entry.inputs.keys() - spec.inputs.keys()
    for name, declared in spec.inputs.items():
        tensor = entry.inputs.get(name)
        if tensor is None:
            if not (declared.optional or "optional" in declared.lost or may_be_elsewhere):
                yield ("inputs",), f"case {entry.name!r} gives no shape for the input {name!r}"
        elif declared.is_list != (tensor.items is not None) and not (declared.lost or tensor.lost):
            yield ("inputs", name), f"{name}: items goes with list: true, and only with it"
        for item in tensors_of(tensor):
            flaws = _flaws(item, declared.ragged or "ragged" in declared.lost, isinstance(entry, ErrorSpec))
            yield from ((("inputs", name), f"{name}: {flaw}") for flaw in flaws)
            yield from _like(spec, ("inputs", name), item.dtype)
            yield from _names(("inputs", name, "range"), item.range, known)


def _flaws(tensor: Tensor, ragged: bool, is_error: bool) -> Iterator[str]:
    shape = tensor.shape or []
    is_literal = tensor.shape is not None and all(isinstance(extent, int) for extent in shape)
    if tensor.shape is None and tensor.value is None and not tensor.lost:
        yield "give a shape or a value"
    if shape.count(LEADING) > 1:
        yield "a shape holds ... once at most"
    if len(shape) > MAX_RANK:
        yield f"the rank is past the limit of {MAX_RANK}"
    if tensor.strides is not None and not tensor.lost:
        if not is_literal or len(tensor.strides) != len(shape):
            yield "strides goes with a shape of numbers, and has one for each"
        elif sum((n - 1) * stride for n, stride in zip(shape, tensor.strides, strict=True)) > MAX_ELEMENTS:
            yield f"the strides reach past the limit of {MAX_ELEMENTS:,} elements"
    if tensor.lengths is not None and not ragged:
        yield "lengths goes with ragged: true"
    if isinstance(tensor.lengths, list) and not (is_error or names_in(tensor.lengths)):
        if not all(isinstance(length, int) and length >= 0 for length in tensor.lengths):
            yield "lengths must be whole numbers from 0 up"
        elif is_literal and shape and sum(tensor.lengths) != shape[0]:
            yield f"the lengths add up to {sum(tensor.lengths)}, not to the {shape[0]} rows"
    yield from _range_flaws(tensor.range)
    if tensor.value is not None and not _fits(tensor.value, shape if is_literal else None):
        yield "value must be numbers, in rows of equal length that fit the shape"


def _range_flaws(ends: list[Any] | None) -> Iterator[str]:
    if ends and not any(isinstance(end, Expression) for end in ends) and not ends[0] < ends[1]:
        yield f"the range {ends} is empty: it leaves out its upper end"


def _fits(value: Any, shape: list[int] | None) -> bool:
    try:
        literal = np.array(value)
        if shape is not None and literal.size != math.prod(shape):
            np.broadcast_to(literal, shape)
    except ValueError:
        return False
    return literal.dtype.kind in "biuf"


def _spec_expressions(spec: Spec, extents: Names) -> Mistakes:
    known = _union(extents, spec.attrs, spec.inputs)
    yield from _names(("where",), spec.where, known)
    for name, declared in spec.inputs.items():
        yield from _names(("inputs", name, "range"), declared.range, known)
        yield from _names(("inputs", name, "mutates"), declared.mutates, known)
    for name, attr in spec.attrs.items():
        yield from _names(("attrs", name, "try"), attr.tries, known)
        yield from _names(("attrs", name, "choices"), attr.choices, known)
    for path, fact in accuracy_facts(spec):
        if path[-2] != "accuracy":
            yield from _known(path[:-1], "input", path[-1:], _declared(spec, "inputs"))
        yield from _names(path, fact, _union(known, _declared(spec, "outputs")))


def _bounds(bounds: dict[str, Any], extents: Names) -> Mistakes:
    yield from _known(("extents",), "extent", bounds, extents)
    for name, (least, most) in bounds.items():
        if most is not None and most < least:
            yield ("extents", name), f"{name}: the least, {least}, is above the most, {most}"


def _names(path: Path, value: Any, known: Names) -> Mistakes:
    return _known(path, "name", names_in(value), known)


def _known(path: Path, kind: str, names: Iterable[str], valid: Names) -> Mistakes:
    for name in names:
        if valid is not None and name not in valid:
            yield (*path, name), unknown(kind, name, valid)
