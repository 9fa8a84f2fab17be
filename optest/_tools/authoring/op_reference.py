"""The manual's pages of ops, from their specs: `python -m optest._tools.authoring.op_reference docs`."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec
from optest._tools.authoring.description import parts, signature
from optest._tools.op_sets import op_sets

_PREFACE = """# Ops

```sh
optest list --backend numpy    # Each op, and what a backend covers.
optest show softmax            # One op, with its cases and accuracy facts.
```

There are {count} built-in ops.
`python -m optest._tools.authoring.op_reference docs` generates these pages from their specs.
"""
_COVERAGE = """
## PyTorch's and ONNX's ops

`optest list --coverage torch` or `--coverage onnx` gives the specs for each op, and what a backend lacks.
An op counts if specs have its arithmetic, though perhaps not each of its options, ranks and dtypes.
Those that compute nothing read a shape, allocate or steer a graph.

| set | covered | no spec |
|---|---|---|"""
_FAMILY = """# The {family} ops

One family of the [ops](../ops.md), generated from its specs.
A signature is the kernel's: inputs by position, then attrs by keyword.
The tables leave out plain inputs and outputs, which have the case's dtype."""


def op_reference() -> dict[str, str]:
    """The text of each page, by its path in the manual."""
    catalogue, families = Catalogue(), defaultdict(list)
    for spec in (catalogue[name] for name in catalogue.names):
        families[spec.place.file.parent.name].append(spec)
    pages = {"ops.md": list(_index(families))}
    for family, specs in families.items():
        heading = _FAMILY.format(family=family.replace("_", " "))
        pages[f"ops/{family}.md"] = [heading, *(line for spec in specs for line in _section(spec))]
    return {path: "\n".join(lines) + "\n" for path, lines in pages.items()}


def _index(families: dict[str, list[Spec]]) -> Iterator[str]:
    yield from (_PREFACE.format(count=sum(map(len, families.values()))), "| family | ops |", "|---|---|")
    for family, specs in sorted(families.items()):
        links = ", ".join(f"[{_text(spec.op)}](ops/{family}.md#{spec.op})" for spec in specs)
        yield f"| [{family}](ops/{family}.md) | {links} |"
    yield _COVERAGE
    for op_set in op_sets().values():
        lacking = ", ".join(op.name for op in op_set.ops if op.has_kernel and not op.specs)
        yield f"| {op_set.title} | {op_set.summary} | {_text(lacking)} |"


def _section(spec: Spec) -> Iterator[str]:
    yield from ("", f"## {_text(spec.op)}", "", f"`{signature(spec)}`", "", _text(spec.doc), "")
    notes = [f"Dtypes: {', '.join(spec.all_dtypes)}."]
    if spec.alias:
        notes.append(f"Also called {_text(' or '.join(spec.alias))}.")
    if spec.errors:
        notes.append(f"Error cases: {_text(', '.join(entry.name for entry in spec.errors))}.")
    if open_calls := [entry.name for entry in spec.errors if entry.may_accept]:
        notes.append(f"A backend may accept {_text(', '.join(open_calls))}.")
    yield " ".join(notes)
    rows = [(*names, words.removeprefix("the case's dtype").strip("; ")) for *names, words in parts(spec)]
    if rows := [row for row in rows if row[2]]:
        yield from ("", "| | | |", "|---|---|---|")
        yield from (f"| {kind} | `{name}` | {_text(words)} |" for kind, name, words in rows)


def _text(words: str) -> str:
    """With all that Markdown would take for markup escaped. An underscore inside a word is none."""
    return re.sub(r"[\\`*|<\[$~]|\b_|_\b", r"\\\g<0>", " ".join(words.split()))


if __name__ == "__main__":
    for path, text in op_reference().items():
        page = Path(sys.argv[1], path)
        page.parent.mkdir(exist_ok=True)
        page.write_bytes(text.encode())
