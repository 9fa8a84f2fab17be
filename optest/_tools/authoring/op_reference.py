"""docs/ops.md, from the built-in specs: `python -m optest._tools.authoring.op_reference > docs/ops.md`."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator

from optest._spec.catalogue import Catalogue
from optest._spec.model import Spec
from optest._tools.authoring.description import parts, signature

_PREFACE = """# Ops

The {count} built-in ops. A signature is the kernel's: inputs by position, then attrs by keyword.
`optest show OP` adds an op's cases and accuracy facts.
The tables leave out plain inputs and outputs, which have the case's dtype.

This page is generated from the specs by `python -m optest._tools.authoring.op_reference > docs/ops.md`.
"""


def op_reference() -> str:
    catalogue, families = Catalogue(), defaultdict(list)
    for spec in (catalogue[name] for name in catalogue.names):
        families[spec.place.file.parent.name].append(spec)
    lines = [_PREFACE.format(count=len(catalogue.names)), "| family | ops |", "|---|---|"]
    for family, specs in sorted(families.items()):
        lines.append(f"| {family} | {', '.join(f'[{_text(spec.op)}](#{spec.op})' for spec in specs)} |")
    for family, specs in sorted(families.items()):
        lines += ["", f"## The {family} family", *(line for spec in specs for line in _section(spec))]
    return "\n".join(lines) + "\n"


def _section(spec: Spec) -> Iterator[str]:
    yield from ("", f"### {_text(spec.op)}", "", f"`{signature(spec)}`", "", _text(spec.doc), "")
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
    sys.stdout.buffer.write(op_reference().encode())
