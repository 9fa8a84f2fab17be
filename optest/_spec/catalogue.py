"""Finding specs: the built-in ones by file name, and the user's, which shadow them."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import optest.specs
from optest._errors import UsageError, unknown
from optest._spec.loading import SUFFIXES, Found, build_spec, code_mistakes, read_document
from optest._spec.model import Spec
from optest._yaml import FileErrors, Map

BUILTIN_FOLDER = Path(optest.specs.__file__).parent


def spec_files(path: Path) -> list[Path]:
    """A file, or the specs in a folder. A name that starts with _ marks a file that is only extended."""
    if not path.is_dir():
        return [path]
    files = (file for file in path.rglob("*") if file.suffix.lower() in SUFFIXES and file.name[0] != "_")
    return sorted(file for file in files if not any(part[0] == "." for part in file.relative_to(path).parts))


@cache
def _builtin_files() -> dict[str, Path]:
    return {file.stem: file for file in spec_files(BUILTIN_FOLDER)}


def _builtin_document(name: str) -> tuple[Map, Found]:
    if name not in _builtin_files():
        raise UsageError(unknown("op", name, _builtin_files()))
    return read_document(_builtin_files()[name], lambda parent: _builtin_document(parent)[0])


@cache
def _builtin(name: str) -> Spec:
    document, mistakes = _builtin_document(name)
    return build_spec(document, _builtin_files()[name], mistakes)


class Catalogue:
    """Every op by name. A built-in spec is read only when it is asked for."""

    def __init__(self, paths: Iterable[str | Path] = ()) -> None:
        self.own: dict[str, Spec] = {}
        self._documents: dict[str, Map] = {}
        mistakes: Found = []
        for file in _files(paths):
            try:
                self._add(file)
            except FileErrors as error:
                mistakes += error.mistakes
        if mistakes:
            raise FileErrors(mistakes)

    @property
    def names(self) -> list[str]:
        return sorted({*_builtin_files(), *self.own})

    def __getitem__(self, name: str) -> Spec:
        if spec := self.find(name):
            return spec
        raise UsageError(unknown("op", name, self.names))

    def find(self, name: str) -> Spec | None:
        """The spec with this name or alias."""
        if name in self.own or name in _builtin_files():
            return self.own.get(name) or _builtin(name)
        return next((self[op] for op in (*self.own, *self.names) if name in self[op].alias), None)

    def matching(self, globs: Iterable[str]) -> list[str]:
        """The ops that match any glob. A glob that matches none is a mistake."""
        chosen: set[str] = set()
        for glob in globs:
            chosen.update([name for name in self.names if fnmatchcase(name, glob)] or [self[glob].op])
        return sorted(chosen)

    def _add(self, file: Path) -> None:
        document, mistakes = read_document(file, self._document)
        spec = build_spec(document, file, mistakes)
        if spec.op in self.own and spec.extends != spec.op:
            raise FileErrors(
                [(spec.place, f"op {spec.op!r} is already defined at {self.own[spec.op].place}")]
            )
        if mistakes := list(code_mistakes(spec)):
            raise FileErrors(mistakes)
        self.own[spec.op], self._documents[spec.op] = spec, document

    def _document(self, name: str) -> Map:
        return self._documents.get(name) or _builtin_document(name)[0]


def _files(paths: Iterable[str | Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not (found := spec_files(path)):
            raise UsageError(f"{path} holds no spec (a .yaml or .yml file)")
        for file in found:
            files.setdefault(file.resolve(), file)
    return list(files.values())
