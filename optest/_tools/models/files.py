"""Recorded calls as specs that extend the built-in ones."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from optest._base.yaml_files import read_yaml
from optest._spec.catalogue import spec_files
from optest._spec.spec_file import entry_name
from optest._tools.authoring.starters import write_new

if TYPE_CHECKING:
    from optest._tools.models.recorder import Recorded

_SECTIONS = ("cases", "bench")
_HEADER = "# Calls that a model made. Those under bench are large, and are run by --check big.\n"


def documents(calls: Iterable["Recorded"]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    for call in calls:
        found[call.op].setdefault("extends", call.op)
        found[call.op].setdefault(_SECTIONS[call.is_large], []).append(call.entry)
    return dict(found)


def save(calls: Iterable["Recorded"], folder: Path) -> list[Path]:
    """No file is changed. Calls that the folder lacks go into new ones."""
    known, files = _names_in(folder), {}
    for op, document in documents(call for call in calls if call.entry["name"] not in known).items():
        names = (f"{op}.yaml" if number == 1 else f"{op}_{number}.yaml" for number in count(1))
        text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=110)
        files[next(name for name in names if not (folder / name).exists())] = _HEADER + text
    return write_new(folder, files)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _names_in(folder: Path) -> set[str | None]:
    found = [read_yaml(file)[0] for file in spec_files(folder)] if folder.is_dir() else []
    lists = [one.get(section) for one in found if isinstance(one, dict) for section in _SECTIONS]
    return {entry_name(entry) for entries in lists if isinstance(entries, list) for entry in entries}
