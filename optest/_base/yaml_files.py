"""YAML as people type it, read within limits, with every value's file and line."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from optest._base.errors import UsageError
from optest._base.text import printable

MAX_BYTES = 1 << 20
MAX_DEPTH = 32
MAX_VALUES = 200_000  # With aliases expanded.
MAX_MISTAKES = 200  # Past this many, a file is not what it was taken for, and the search stops.

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL", "None"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_INTEGER = re.compile(r"[-+]?[0-9](_?[0-9]){0,99}")
_FLOAT = re.compile(r"[-+]?([0-9](_?[0-9])*(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?", re.IGNORECASE)
_NON_FINITE = re.compile(r"[-+]?\.?(inf|infinity|nan)", re.IGNORECASE | re.ASCII)
_PASTED_SPACE = re.compile(rb"^[ -]*([\w.]+:)?\xc2\xa0")
_ADVICE = {
    rb"^ *\t": "indent with spaces, not tabs",
    rb"[:\[,-] *\*": "quote text that starts with *",
    rb"[\[{].*\w\[": "inside [...] or {...}, quote an expression that holds a bracket",
    rb"^[^{]*: [^{]*: ": "quote text that holds a colon",
}


@dataclass(frozen=True, order=True)
class Place:
    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


Found = list[tuple[Place, str]]


class Text(str):
    place: Place


class Map(dict[Any, Any]):
    def __init__(self) -> None:
        self.places: dict[Any, Place] = {}

    def put(self, key: Any, value: Any, place: Place) -> None:
        self[key], self.places[key] = value, place


class Seq(list[Any]):
    def __init__(self) -> None:
        self.places: dict[Any, Place] = {}

    def add(self, value: Any, place: Place) -> None:
        self.places[len(self)] = place
        self.append(value)


class FileErrors(UsageError):
    """Every mistake found in a user's files, one `file:line: message` to a line."""

    def __init__(self, mistakes: Iterable[tuple[Place, str]]) -> None:
        self.mistakes = sorted(set(mistakes))
        lines = [printable(f"{place}: {message}") for place, message in self.mistakes[:MAX_MISTAKES]]
        if len(self.mistakes) > MAX_MISTAKES:
            lines.append("and more")
        super().__init__("\n".join(lines))


def read_yaml(path: Path) -> tuple[Any, Found]:
    """The file's one document, and the mistakes that did not stop it being read."""
    content = _opening_of(path)
    if len(content) > MAX_BYTES:
        raise FileErrors([(Place(path, 1), f"the file is larger than the limit of {MAX_BYTES:,} bytes")])
    reader = _Reader(path, yaml.parse(content, _LOADER))
    try:
        return reader.document(), reader.mistakes
    except yaml.MarkedYAMLError as error:
        raise FileErrors([*reader.mistakes, _syntax_mistake(error, path, content)]) from None
    except yaml.reader.ReaderError as error:
        place = Place(path, content[: error.position].count(b"\n") + 1)
        raise FileErrors([(place, f"not UTF-8 text: {error.reason}; save the file as UTF-8")]) from None


def top_level_keys(path: Path) -> tuple[set[str], bool]:
    """The keys of any YAML file as far as it parses, and whether a syntax error cut them short."""
    depth, is_mapping, nodes, is_broken = 0, False, [], False
    try:
        for event in yaml.parse(_opening_of(path), _LOADER):
            if depth == 0:
                is_mapping = isinstance(event, yaml.MappingStartEvent)
            if depth == 1 and is_mapping and isinstance(event, yaml.NodeEvent):
                nodes.append(getattr(event, "value", ""))
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > MAX_DEPTH:
                break
    except yaml.YAMLError:
        is_broken = True
    return set(nodes[::2]), is_broken


def _opening_of(path: Path) -> bytes:
    """All of a file that is within the limit, and one byte more of any other."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None


def _syntax_mistake(error: yaml.MarkedYAMLError, path: Path, content: bytes) -> tuple[Place, str]:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if "nesting depth" in str(error.problem):  # The scanner looks ahead, and may meet its own limit first.
        return Place(path, line), _TOO_DEEP
    context = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    lines = content.splitlines()[:line]
    for number, text in enumerate(lines, 1):  # YAML takes it for a letter, and may stumble only lines later.
        if _PASTED_SPACE.search(text):
            return Place(path, number), "not valid YAML: replace the no-break space with a plain one"
    text = b"".join(lines[line - 1 :])[:200]  # The patterns backtrack.
    advice = next((f"; {words}" for pattern, words in _ADVICE.items() if re.search(pattern, text)), "")
    return Place(path, line), f"not valid YAML: {error.problem}{context}{advice}"


def locate(document: Any, path: Iterable[Any], start: Place) -> Place:
    """The place of the deepest value along `path` that the document holds."""
    for step in path:
        if step in getattr(document, "places", ()):
            start, document = document.places[step], document[step]
    return start


class _Reader:
    """Builds values from parser events, so that limits apply before anything large exists."""

    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self.path, self.events = path, events
        self.mistakes: Found = []
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.count = self.deepest = 0

    def document(self) -> Any:
        document = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self._value(event, 0)
                if document is not None and value is not None:
                    raise self._stop(event, "a file holds one document; this is a second")
                document = document if value is None else value
        return document

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self._stop(event, f"no anchor &{event.anchor} is complete before this line")
            value, count, height = self.anchors[event.anchor]
            self._spend(event, count, depth + height)
            return value
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            self.mistakes.append((self._place(event), f"tags such as {event.tag} are not supported"))
        count, deepest, self.deepest = self.count, self.deepest, 0
        self._spend(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = Seq()
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                value.add(self._value(item, depth + 1), self._place(item))
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - count, self.deepest - depth
        self.deepest = max(deepest, self.deepest)
        return value

    def _mapping(self, depth: int) -> Map:
        mapping, merged = Map(), []
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._stop(event, "a key must be a plain name")
            key, place = unicodedata.normalize("NFC", event.value), self._place(event)
            value = self._value(next(self.events), depth)
            if key == "<<":
                others = value if isinstance(value, Seq) else [value]
                if not all(isinstance(other, Map) for other in others):
                    raise self._stop(event, "<< merges a mapping or a list of mappings")
                merged += others
            elif key in mapping:
                first = mapping.places[key].line
                self.mistakes.append((place, f"duplicate key {key!r}, first on line {first}"))
            elif not key.startswith("x-"):
                mapping.put(key, value, place)
        for other in merged:
            for key in [key for key in other if key not in mapping]:
                mapping.put(key, other[key], other.places[key])
        return mapping

    def _scalar(self, event: Any) -> Any:
        word = event.value
        if not event.style and not event.tag:
            if word in _WORDS:
                return _WORDS[word]
            if _INTEGER.fullmatch(word):
                return int(word)
            if _FLOAT.fullmatch(word):
                return float(word)
            if _NON_FINITE.fullmatch(word):
                return float(word.replace(".", ""))
        text = Text(word)
        text.place = self._place(event)
        return text

    def _spend(self, event: Any, count: int, depth: int) -> None:
        self.count, self.deepest = self.count + count, max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self._stop(event, _TOO_DEEP)
        if self.count > MAX_VALUES:
            raise self._stop(event, f"more than the limit of {MAX_VALUES:,} values, with aliases expanded")

    def _place(self, event: Any) -> Place:
        return Place(self.path, event.start_mark.line + 1)

    def _stop(self, event: Any, message: str) -> FileErrors:
        return FileErrors([*self.mistakes, (self._place(event), message)])
