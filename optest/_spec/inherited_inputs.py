"""A built-in op may gain an optional input. A user's spec that extends it, and is older, goes without."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import optest.specs
from optest._base.yaml_files import FileErrors, Map, Seq
from optest._spec.functions import Function
from optest._spec.limits import ENTRY_LISTS
from optest._spec.model import Spec

_BUILTIN_FOLDER = Path(optest.specs.__file__).parent

Calls = list[tuple[Function, list[str], Any]]  # Each with what it is given by position, and by keyword.


def without_untaken_inputs(document: Map, spec: Spec, calls: Calls) -> Map | None:
    """The document less the inherited optional inputs that a function of its own has no parameter for.

    The inherited entries that give one go too. None if there is no such input.
    """
    if not (untaken := {name for call in calls for name in _untaken(spec, *call)}):
        return None

    def is_kept(entry: Any) -> bool:
        is_inherited = (
            isinstance(entry, Map) and "inputs" in entry and _is_builtin(entry.places["inputs"].file)
        )
        return not is_inherited or untaken.isdisjoint(entry["inputs"])

    pruned = _without(document, ())
    pruned["inputs"] = _without(document["inputs"], untaken)
    for section in (section for section in ENTRY_LISTS if isinstance(document.get(section), Seq)):
        pruned[section] = _filtered(document[section], is_kept)
    return pruned


def _untaken(
    spec: Spec, function: Function, arguments: list[str], keywords: Collection[str]
) -> Iterator[str]:
    if _is_builtin(function.place.file):
        return
    try:
        parameters = function.parameters
    except FileErrors:  # It is reported with the spec's other mistakes.
        return
    lacking = len(arguments) - parameters.places(0, len(arguments), [*keywords, "case_dtype", "input_dtypes"])
    for name in reversed(arguments):
        is_optional = name in spec.inputs and spec.inputs[name].optional
        is_inherited = is_optional and _is_builtin(spec.place_of("inputs", name).file)
        if lacking and is_inherited and name not in parameters.positional:
            lacking -= 1
            yield name


def _is_builtin(file: Path) -> bool:
    return _BUILTIN_FOLDER in file.parents


def _without(mapping: Map, keys: Collection[str]) -> Map:
    rest = Map()
    for key in (key for key in mapping if key not in keys):
        rest.put(key, mapping[key], mapping.places[key])
    return rest


def _filtered(items: Seq, is_kept: Callable[[Any], bool]) -> Seq:
    rest = Seq()
    for position, item in enumerate(items):
        if is_kept(item):
            rest.add(item, items.places[position])
    return rest
