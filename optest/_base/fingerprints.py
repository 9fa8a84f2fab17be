"""Digests of source files, which tell whether two runs were of the same code."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

_PYTHON = (".py", ".pyx")
_C = (".c", ".cc", ".cpp", ".h", ".hpp", ".cu", ".cuh", ".hip")
CODE = (*_PYTHON, *_C, ".cl", ".metal", ".ptx", ".rs")
_BINARIES = (".so", ".dylib", ".dll", ".pyd", ".cubin", ".fatbin", ".onnx")


@dataclass(frozen=True)
class Fingerprint:
    code: str  # Of the author's own text, which is the same on every machine.
    build: str  # Of binaries and of libraries' files, which need not be.


def fingerprint(
    own: Iterable[Path], others: Iterable[Path] = (), texts: Collection[str] = CODE
) -> Fingerprint:
    """With `own` go their packages and the neighbours that they mention, as in a late import."""
    unread, seen = {path.resolve() for path in own}, set()
    code, build = set[bytes](), set(map(_digest, others))
    listing = cache(partial(_listing, suffixes=(*texts, *_BINARIES)))
    while unread:
        seen.add(path := unread.pop())
        is_binary = path.suffix in _BINARIES
        (build if is_binary else code).add(_digest(path))
        unread |= set() if is_binary else _belonging(path, listing(path.parent)) - seen
    return Fingerprint(*(hashlib.sha256(b"".join(sorted(part))).hexdigest()[:12] for part in (code, build)))


def _listing(folder: Path, suffixes: tuple[str, ...]) -> dict[str, set[Path]]:
    """The source files by their first word. A package is known by its `__init__.py`."""
    found: dict[str, set[Path]] = defaultdict(set)
    with suppress(OSError):
        for path in folder.iterdir():
            file = path if path.suffix in suffixes else path / "__init__.py"
            if os.path.isfile(file):
                found[re.split(r"\W", path.name)[0].removeprefix("lib")].add(file)
    return found


def _belonging(path: Path, neighbours: dict[str, set[Path]]) -> set[Path]:
    """All of its package, or else the neighbours that it mentions."""
    if "__init__" in neighbours:
        return set().union(*neighbours.values())
    with suppress(OSError):
        words = {word.removeprefix("lib") for word in re.findall(r"\w+", path.read_text("utf-8", "replace"))}
        return set().union(*(neighbours[word] for word in words & neighbours.keys()))
    return set()


def _digest(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
    return b""
