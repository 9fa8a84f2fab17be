"""Finding specs: the built-in ones by file name, and the user's, which shadow them or add to them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from functools import cache
from os.path import realpath
from pathlib import Path
from typing import Any

import optest.specs
from optest._base.dtypes import DEFAULT_DTYPES
from optest._base.errors import UsageError, unknown
from optest._base.yaml_files import FileErrors, Found, Map, Place, Seq, placed, read_yaml
from optest._spec.limits import ENTRY_LISTS
from optest._spec.model import Spec
from optest._spec.spec_file import SUFFIXES, SpecFile, build_spec, entry_name, inherit, read_spec_file

BUILTIN_FOLDER = Path(optest.specs.__file__).parent
_DEFINING_KEYS = {"reference", "law", "properties", "inputs"}
_TELLING_KEYS = {"op", "extends", "cases", *_DEFINING_KEYS}


def spec_files(path: Path) -> list[Path]:
    """A file, or a folder's YAML files. Files and folders that start with _ or a dot are passed over."""
    if not path.is_dir():
        return [path]
    files = (file for file in path.rglob("*") if file.suffix.lower() in SUFFIXES)
    return sorted(file for file in files if not any(part[0] in "._" for part in file.relative_to(path).parts))


@cache
def _builtin_files() -> dict[str, Path]:
    return {file.stem: file for file in sorted(BUILTIN_FOLDER.glob("[!_]*/[!_]*.yaml"), key=str)}


def _builtin_source(name: str) -> SpecFile:
    if name not in _builtin_files():
        raise UsageError(unknown("op", name, _builtin_files()))
    return inherit(read_spec_file(_builtin_files()[name]), _builtin_parent)


def _builtin_parent(name: str) -> SpecFile:
    source = _builtin_source(name)
    source.document.pop("extends", None)  # It is whole already.
    return source


@cache
def _builtin(name: str) -> Spec:
    return build_spec(_builtin_source(name))


class Catalogue:
    """Every op by name. A built-in spec is read only when it is asked for."""

    def __init__(self, paths: Iterable[str | Path] = (), wanted: Sequence[str] = ()) -> None:
        """The user's specs are built now, to show all mistakes at once: all, or those that the globs want."""
        self.own = _OwnSpecs(paths, wanted or ["*"])

    @classmethod
    def holding(cls, specs: Iterable[Spec]) -> "Catalogue":
        """With specs that are in no file."""
        catalogue = cls()
        catalogue.own.specs = {spec.op: spec for spec in specs}
        catalogue.own.ops = dict.fromkeys(catalogue.own.specs)
        return catalogue

    @property
    def names(self) -> list[str]:
        return sorted({*(_builtin_files().keys() - self.own.aliases), *self.own})

    def __getitem__(self, name: str) -> Spec:
        if spec := self.find(name):
            return spec
        raise UsageError(unknown("op", name, self.names))

    def find(self, name: str) -> Spec | None:
        """The spec with this name or alias. A user's alias, like a user's op, shadows a built-in name."""
        name = name if name in self.own else self.own.aliases.get(name, name)
        if name in self.own or name in _builtin_files():
            return self.own.get(name) or _builtin(name)
        return next((self[op] for op in (*self.own, *self.names) if name in self[op].alias), None)

    def extended(self, op: str, document: dict[str, Any]) -> Spec:
        """An op's spec with the entries of a document that is in no file. They replace any of their names."""
        place = Place(Path(f"<{op}>"), 1)
        addition = SpecFile(place.file, placed(document, place), [])
        return build_spec(addition.over(self.own._whole(op, self.own.additions.get(op, []))))

    def matching(self, globs: Iterable[str]) -> list[str]:
        """The ops that match any glob. A glob that matches none is a mistake."""
        chosen: set[str] = set()
        for glob in globs:
            chosen.update([name for name in self.names if fnmatchcase(name, glob)] or [self[glob].op])
        return sorted(chosen)


class _OwnSpecs(Mapping[str, Spec]):
    """The user's files. Each defines an op or adds to one, in any order."""

    def __init__(self, paths: Iterable[str | Path], wanted: Sequence[str]) -> None:
        self.mistakes: Found = []
        self.sources: dict[str, SpecFile] = {}  # By real path, so that a file named twice is read once.
        self.unread: set[str] = set()
        self.definitions: dict[str, SpecFile] = {}
        self.additions: dict[str, list[SpecFile]] = {}
        self.specs: dict[str, Spec] = {}
        for path in map(Path, paths):
            self._read(path)
        self.defined = {s.text("op") for s in self.sources.values() if s.document.keys() & _DEFINING_KEYS}
        for source in self.sources.values():
            with self._collecting():
                if op := self._added_to(source):
                    self.additions.setdefault(op, []).append(source)
                else:
                    self._define(source)
        self.ops = dict.fromkeys([*self.definitions, *self.additions])
        self.aliases = {alias: op for op, source in self.definitions.items() for alias in _aliases(source)}
        self._build([op for op in self.ops if not self._can_wait(op, wanted)])

    def __getitem__(self, op: str) -> Spec:
        if op in self.ops and op not in self.specs:
            self._build([op])
        return self.specs[op]

    def __contains__(self, op: object) -> bool:
        return op in self.ops

    def __iter__(self) -> Iterator[str]:
        return iter(self.ops)

    def __len__(self) -> int:
        return len(self.ops)

    def _can_wait(self, op: str, wanted: Sequence[str]) -> bool:
        """A file that does not plainly define another op may be meant for a wanted one."""
        is_plain = op in self.definitions and self.definitions[op].text("op") == op
        return is_plain and not any(fnmatchcase(op, glob) for glob in wanted)

    def _build(self, ops: Iterable[str]) -> None:
        for op in ops:
            with self._collecting():
                self.specs[op] = build_spec(self._whole(op, self.additions.get(op, [])), with_code=True)
        if self.mistakes:
            raise FileErrors(self.mistakes)

    def _read(self, path: Path) -> None:
        has_spec = False
        for file in spec_files(path):
            try:
                document, mistakes = read_yaml(file)
                if file != path and _is_waiver_file(document):
                    continue
                if not (isinstance(document, Map) and document.keys() & _TELLING_KEYS):
                    raise FileErrors([(Place(file, 1), _not_a_spec(document, in_folder=file != path))])
                self.sources.setdefault(realpath(file), SpecFile(file, document, mistakes))
            except FileErrors as error:
                self.mistakes += error.mistakes
                self.unread.add(file.stem)
            has_spec = True
        if not has_spec:
            raise UsageError(f"{path} holds no spec (a .yaml or .yml file)")

    def _added_to(self, source: SpecFile) -> str | None:
        """The op that a file extends under that op's own name, if it does."""
        op = source.text("extends")
        if source.parent_file:
            parent = self.sources.get(realpath(str(source.parent_file).replace("\0", "")))
            op = parent.text("op") if parent and parent is not source else None
        return op if op and source.text("op") in (None, op) else None

    def _define(self, source: SpecFile) -> None:
        op = source.text("op") or str(source.path)
        is_taken = op in _builtin_files() or op in self.defined
        if is_taken and not source.document.keys() & {"extends", *_DEFINING_KEYS}:
            raise source.given_up("op", f"to add cases to {op}, write the line `extends: {op}` too")
        if first := self.definitions.get(op):
            earlier, place = first.document.places["op"], source.document.places["op"]
            self.mistakes.append((place, f"op {op!r} is already defined at {earlier}"))
            build_spec(inherit(source, self._source), with_code=True)
        self.definitions.setdefault(op, source)

    def _whole(self, op: str, additions: list[SpecFile]) -> SpecFile:
        try:
            whole = inherit(self._source(op), self._source)
        except FileErrors:
            raise
        except UsageError as error:
            found = (source.given_up("extends", f"extends: {error}").mistakes for source in additions)
            raise FileErrors(mistake for mistakes in found for mistake in mistakes) from None
        for source in additions:
            self.mistakes += _reused_names(whole.document, source.document)
            whole = source.over(whole)
        return whole

    def _source(self, op: str) -> SpecFile:
        if op in self.definitions:
            return self.definitions[op]
        if op in self.unread:
            raise FileErrors([])  # Its file's own mistake has been reported.
        if op not in _builtin_files():
            raise UsageError(unknown("op", op, [*_builtin_files(), *self.definitions]))
        return _builtin_parent(op)

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except FileErrors as error:
            self.mistakes += error.mistakes


def _aliases(source: SpecFile) -> list[str]:
    given = source.document.get("alias")
    return [name for name in (given if isinstance(given, list) else [given]) if isinstance(name, str)]


def _is_waiver_file(document: Any) -> bool:
    return isinstance(document, Seq) and all(isinstance(item, Map) and "reason" in item for item in document)


def _not_a_spec(document: Any, in_folder: bool) -> str:
    if _is_waiver_file(document):
        return "this is a waiver file, not a spec: give it to --waivers"
    message = "this is no spec, which is a mapping with keys such as op, inputs and cases"
    return f"{message}; move it out of the folder, or start its name with _" if in_folder else message


def _reused_names(base: Map, addition: Map) -> Iterator[tuple[Place, str]]:
    """An added case under an old name would silently take the old one's place."""
    for section in ENTRY_LISTS:
        old, new = base.get(section), addition.get(section)
        if isinstance(old, Seq) and isinstance(new, Seq):
            taken = {entry_name(entry): old.places[position] for position, entry in enumerate(old)}
            for position, name in enumerate(map(entry_name, new)):
                if name is not None and name in taken:
                    yield new.places[position], f"the case name {name!r} is already used at {taken[name]}"


def stated_dtypes(spec: Spec) -> list[str]:
    """Without the optional ones that a user's spec only inherits: its own code may never have met them."""
    is_own = BUILTIN_FOLDER not in spec.place.file.parents
    lists = [
        (spec.dtypes, spec.place_of("dtypes")),
        *((entry.dtypes or [], entry.place) for entry in spec.cases),
    ]
    stated = {
        name
        for names, place in lists
        for name in names
        if not (is_own and BUILTIN_FOLDER in place.file.parents)
    }
    return [name for name in spec.all_dtypes if name in stated or name in DEFAULT_DTYPES]
