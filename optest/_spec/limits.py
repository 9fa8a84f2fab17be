"""How large a spec may be. Each limit is far above real use, and is checked before anything is drawn."""

import math
from collections.abc import Iterator
from typing import Any

from optest._base.yaml_files import Map, Place, Seq

MAX_CASES = 10_000  # Entries times their sweeps, before the generator adds to them.
MAX_NAMES = 64  # Of inputs, of attrs, of outputs, and of extents in one entry.
MAX_ATTR_VALUES = 200
MAX_ELEMENTS = 1 << 28  # In all the inputs of one case.
MAX_RANK = 32

ENTRY_LISTS = ("cases", "errors", "bench")


def oversized(document: Map) -> Iterator[tuple[Place, str]]:
    """What can be counted in a document as it was read, since validating a vast one takes seconds."""
    cases = 0
    for section in ENTRY_LISTS:
        for entry in _items(document.get(section)):
            cases += math.prod(len(_items(values)) or 1 for values in _items(_get(entry, "sweep")))
        if cases > MAX_CASES:
            yield document.places[section], f"more than the limit of {MAX_CASES:,} cases, with sweeps"
            break
    for section in ("inputs", "attrs", "outputs"):
        if len(_items(document.get(section))) > MAX_NAMES:
            yield document.places[section], f"more than the limit of {MAX_NAMES} {section}"
    listed = [_get(attr, key) for attr in _items(document.get("attrs")) for key in ("choices", "try")]
    if sum(len(_items(values)) for values in listed) > MAX_ATTR_VALUES:
        yield document.places["attrs"], f"more than the limit of {MAX_ATTR_VALUES} values in choices and try"


def _items(value: Any) -> list[Any]:
    return list(value.values()) if isinstance(value, Map) else value if isinstance(value, Seq) else []


def _get(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, Map) else None
