"""Digests of source files, which tell whether two runs were of the same code."""

import hashlib
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CODE = (
    ".py",
    ".pyx",
    ".c",
    ".cc",
    ".cpp",
    ".h",
    ".hpp",
    ".cu",
    ".cuh",
    ".hip",
    ".cl",
    ".metal",
    ".ptx",
    ".rs",
)
_BINARIES = (".so", ".dylib", ".dll", ".pyd", ".cubin", ".fatbin", ".onnx")


@dataclass(frozen=True)
class Fingerprint:
    code: str  # Of the author's own text, which is the same on every machine.
    build: str  # Of binaries and of libraries' files, which need not be.


def fingerprint(
    own: Iterable[Path], others: Iterable[Path] = (), texts: Collection[str] = CODE
) -> Fingerprint:
    """With `own` go the neighbours that they mention, as in a late import or the name of a CUDA file."""
    unread, seen = {path.resolve() for path in own}, set()
    code, build = set[bytes](), set(map(_digest, others))
    while unread:
        seen.add(path := unread.pop())
        is_binary = path.suffix in _BINARIES
        (build if is_binary else code).add(_digest(path))
        unread |= set() if is_binary else _mentioned(path, (*texts, *_BINARIES)) - seen
    return Fingerprint(*(hashlib.sha256(b"".join(sorted(part))).hexdigest()[:12] for part in (code, build)))


def _mentioned(path: Path, suffixes: tuple[str, ...]) -> set[Path]:
    found = set()
    with suppress(OSError):
        words = set(re.findall(r"\w+", path.read_text("utf-8", "replace")))
        for other in path.parent.iterdir():
            name = other.name.partition(".")[0]
            if name.removeprefix("lib") in words or words.issuperset(name.split("-")):
                files = other.rglob("*") if (other / "__init__.py").exists() else [other]
                found |= {file for file in files if file.suffix in suffixes}
    return found


def _digest(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
    return b""
