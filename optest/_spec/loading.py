"""From a YAML file to a validated spec."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from optest._documents import validate
from optest._errors import UsageError
from optest._spec.consistency import settle
from optest._spec.model import Spec
from optest._yaml import FileErrors, Map, Place, Seq, locate, read_yaml

SUFFIXES = (".yaml", ".yml")
_ENTRY_LISTS = ("cases", "errors", "bench")
_MAX_ANCESTORS = 8

Found = list[tuple[Place, str]]


def read_document(path: Path, document_of: Callable[[str], Map], ancestors: int = 0) -> tuple[Map, Found]:
    """A spec file laid over what it extends: a file beside it, or the op that `document_of` knows."""
    document, mistakes = read_yaml(path)
    if not isinstance(document, Map):
        raise FileErrors([(Place(path, 1), "a spec is a mapping with keys such as op, inputs and cases")])
    parent = document.get("extends")
    if not isinstance(parent, str):
        return document, mistakes
    try:
        if ancestors > _MAX_ANCESTORS:
            raise UsageError(f"a circle, or a chain past the limit of {_MAX_ANCESTORS} files")
        if parent.lower().endswith(SUFFIXES):
            base, inherited = read_document(path.parent / parent, document_of, ancestors + 1)
        else:
            base, inherited = document_of(parent), []
    except FileErrors:
        raise
    except UsageError as error:
        raise FileErrors([*mistakes, (document.places["extends"], f"extends: {error}")]) from None
    merged = _overlay(base, document)
    if merged.get("op") != base.get("op") and "alias" not in document:
        merged.pop("alias", None)
    return merged, mistakes + inherited


def build_spec(document: Map, path: Path, mistakes: Found) -> Spec:
    spec = validate(Spec, document, path, mistakes)
    spec._place = document.places["op"]
    for section in _ENTRY_LISTS:
        for position, entry in enumerate(getattr(spec, section)):
            entry._place = locate(document, (section, position), spec.place)
    if found := [(locate(document, where, spec.place), message) for where, message in settle(spec)]:
        raise FileErrors(found)
    return spec


def code_mistakes(spec: Spec) -> Iterator[tuple[Place, str]]:
    """Import the functions that a spec names, and see that they take what they will be given."""
    inputs = list(spec.inputs)
    calls = [
        (spec.reference, inputs, spec.attrs),
        (spec.law, inputs, spec.attrs),
        (spec.properties, ["outputs", *inputs], [*spec.attrs, "case_dtype"]),
        (spec.grad_reference, ["dout", *inputs], [*spec.attrs, "outputs", "needs"]),
        *(
            (owner.make, ["rng", "inputs", "attrs"], ["case_dtype"])
            for owner in [spec, *spec.cases, *spec.errors]
        ),
    ]
    for function, arguments, keywords in calls:
        try:
            if function and (mismatch := function.parameters.mismatch(arguments, keywords)):
                yield function.place, f"{function}: {mismatch}"
        except FileErrors as error:
            yield from error.mistakes


def _overlay(base: Any, own: Any, key: str = "") -> Any:
    """Mappings merge key by key, and lists of cases name by name. Anything else is replaced."""
    if isinstance(base, Map) and isinstance(own, Map):
        mapping = Map()
        for name in base | own:
            value = _overlay(base.get(name), own[name], name) if name in own else base[name]
            mapping.put(name, value, (own if name in own else base).places[name])
        return mapping
    if key in _ENTRY_LISTS and isinstance(base, Seq) and isinstance(own, Seq):
        entries, replaced = Seq(), [_name(entry) for entry in own]
        for source in (base, own):
            for position, entry in enumerate(source):
                if source is own or _name(entry) not in replaced:
                    entries.add(entry, source.places[position])
        return entries
    return own


def _name(entry: Any) -> Any:
    return entry.get("name") if isinstance(entry, Map) else None
