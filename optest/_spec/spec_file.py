"""From a YAML file to a validated spec."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from optest._base.documents import mistakes_in_part, salvage
from optest._base.errors import UsageError
from optest._base.yaml_files import (
    MAX_MISTAKES,
    FileErrors,
    Found,
    Map,
    Place,
    Seq,
    locate,
    placed,
    read_yaml,
)
from optest._spec.consistency import accuracy_facts, settle
from optest._spec.functions import Function
from optest._spec.inherited_inputs import without_untaken_inputs
from optest._spec.limits import ENTRY_LISTS, oversized
from optest._spec.model import Spec

SUFFIXES = (".yaml", ".yml")
_MAX_ANCESTORS = 8


@dataclass
class SpecFile:
    """A spec as it was written, and the mistakes found in it so far."""

    path: Path
    document: Map
    mistakes: Found
    inherited: dict[Path, str] = field(default_factory=dict)  # The `arrays` of each file that it extends.

    @property
    def arrays(self) -> dict[Path, str]:
        """By file, since a reference in PyTorch may extend a spec whose other functions are in NumPy."""
        return self.inherited | {self.path: self.text("arrays") or "numpy"}

    def text(self, key: str) -> str | None:
        return value.strip() if isinstance(value := self.document.get(key), str) else None

    @property
    def parent_file(self) -> Path | None:
        parent = self.text("extends") or ""
        return self.path.parent / parent if parent.lower().endswith(SUFFIXES) else None

    def over(self, base: "SpecFile") -> "SpecFile":
        merged = _overlay(base.document, self.document)
        if merged.get("op") != base.document.get("op") and "alias" not in self.document:
            merged.pop("alias", None)
        if "reference" in self.document and "formula" not in self.document:
            merged.pop("formula", None)  # It spells out the other reference.
        return SpecFile(self.path, merged, self.mistakes + base.mistakes, base.arrays)

    def given_up(self, key: str, message: str) -> FileErrors:
        """For a mistake that leaves the spec incomplete: it, and those that show key by key."""
        others = mistakes_in_part(Spec, self.document, self.path)
        return FileErrors([(self.document.places[key], message), *self.mistakes, *others])


def read_spec_file(path: Path) -> SpecFile:
    document, mistakes = read_yaml(path)
    if not isinstance(document, Map):
        raise FileErrors([(Place(path, 1), "a spec is a mapping with keys such as op, inputs and cases")])
    return SpecFile(path, document, mistakes)


def inherit(source: SpecFile, source_of: Callable[[str], SpecFile], ancestors: int = 0) -> SpecFile:
    """A spec laid over what it extends: a file beside it, or the op that `source_of` finds."""
    if (parent := source.text("extends")) is None:
        return source
    try:
        if ancestors > _MAX_ANCESTORS:
            raise UsageError(f"a circle, or a chain past the limit of {_MAX_ANCESTORS} files")
        base = read_spec_file(source.parent_file) if source.parent_file else source_of(parent)
    except FileErrors:
        raise
    except UsageError as error:
        raise source.given_up("extends", f"extends: {error}") from None
    base = inherit(base, source_of, ancestors + 1)
    op, base_op = source.text("op"), base.text("op")
    if op and base_op and op != base_op and _is_other_spelling(op, base_op, base.document.get("alias")):
        advice = f"write `op: {base_op}` to add cases to that one, or choose a name that is not like it"
        raise source.given_up(
            "op", f"{op!r} would be a new op, which no kernel for {base_op} is run on: {advice}"
        )
    return source.over(base)


def _is_other_spelling(op: str, name: str, aliases: Any) -> bool:
    """A final underscore marks another op, which works in place."""
    names = [name, *(aliases if isinstance(aliases, list) else [aliases])]
    return any(_folded(op) == _folded(other) for other in names if isinstance(other, str))


def _folded(name: str) -> str:
    return re.sub(r"_(?=.)", "", name).lower()


def build_spec(source: SpecFile, with_code: bool = False) -> Spec:
    """`with_code` imports the spec's functions now, so that their mistakes are reported with the rest."""
    document = source.document
    if too_large := list(oversized(document)):
        raise FileErrors(too_large)
    spec, mistakes = salvage(Spec, document, source.path)
    spec._place, spec._document = locate(document, ["op"], Place(source.path, 1)), document
    for section in ENTRY_LISTS:
        for position, entry in enumerate(getattr(spec, section)):
            entry._place = spec.place_of(section, position)
    for where, message in islice(settle(spec), MAX_MISTAKES + 1):
        mistakes.append((spec.place_of(*where), message))
    for function, _, _ in _functions(spec):
        if function.source and source.arrays.get(function.place.file) == "torch":
            function.arrays = "torch"
            function.is_formula = function in (
                spec.reference,
                spec.formula,
                spec.grad_reference,
                spec.canonical,
            )
    if with_code and (pruned := without_untaken_inputs(document, spec, _functions(spec))):
        return build_spec(replace(source, document=pruned), with_code)
    mistakes += _code_mistakes(spec) if with_code else ()
    if mistakes or source.mistakes:
        raise FileErrors(mistakes + source.mistakes)
    return spec


def spec_of(document: dict[str, Any], place: Place) -> Spec:
    """One that is in no file, and whose functions are at hand."""
    return build_spec(SpecFile(place.file, placed(document, place), []))


def _functions(spec: Spec) -> list[tuple[Function, list[str], Any]]:
    """Each that a spec names, with what it will be given by position and by keyword."""
    inputs, entries = list(spec.inputs), [*spec.cases, *spec.errors, *spec.bench]
    calls: list[Any] = [
        (spec.reference, inputs, spec.attrs),
        (spec.formula, inputs, spec.attrs),
        (spec.law, inputs, spec.attrs),
        (spec.properties, ["outputs", *inputs], spec.attrs),
        (spec.canonical, ["outputs", *inputs], spec.attrs),
        (spec.grad_reference, ["dout", *inputs], [*spec.attrs, "outputs", "needs"]),
        *((make, ["rng", "inputs", "attrs"], []) for make in [spec.make, *(e.make for e in entries)]),
        *((fact, inputs, spec.attrs) for _, fact in accuracy_facts(spec)),
    ]
    return [call for call in calls if isinstance(call[0], Function)]


def _code_mistakes(spec: Spec) -> Iterator[tuple[Place, str]]:
    """Import the functions that a spec names, and see that they take what they will be given."""
    unloadable: dict[str, Place] = {}  # A file that fails to import is reported once.
    for function, arguments, keywords in _functions(spec):
        try:
            mismatch = function.parameters.mismatch(arguments, [*keywords, "case_dtype", "input_dtypes"])
        except FileErrors as error:
            for place, message in error.mistakes:
                unloadable.setdefault(message, place)
            continue
        if mismatch and not spec.lost & {"inputs", "attrs"}:
            yield function.place, f"{function}: {mismatch}"
    yield from ((place, message) for message, place in unloadable.items())


def _overlay(base: Any, own: Any, key: str = "") -> Any:
    """Mappings merge key by key, and lists of cases name by name. Anything else is replaced."""
    if isinstance(base, Map) and isinstance(own, Map):
        mapping = Map()
        for name in base | own:
            value = _overlay(base.get(name), own[name], name) if name in own else base[name]
            mapping.put(name, value, (own if name in own else base).places[name])
        return mapping
    if key in ENTRY_LISTS and isinstance(base, Seq) and own is None:
        return base
    if key in ENTRY_LISTS and isinstance(base, Seq) and isinstance(own, Seq):
        entries, replaced = Seq(), {entry_name(entry) for entry in own}
        for source in (base, own):
            for position, entry in enumerate(source):
                if source is own or entry_name(entry) not in replaced:
                    entries.add(entry, source.places[position])
        return entries
    return own


def entry_name(entry: Any) -> str | None:
    return str(entry["name"]) if isinstance(entry, Map) and "name" in entry else None
