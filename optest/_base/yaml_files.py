"""YAML as people type it, read within limits, with every value's file and line."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from optest._base.errors import UsageError
from optest._base.text import printable

MAX_DEPTH = 32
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
_THOUSANDS = re.compile(r"(?<![\w.])([1-9][0-9]{0,2}|0[0-9]{2}),([0-9]{3})(?![0-9])")
_DOTTED = re.compile(r"[1-9][0-9]{0,2}\.000")
_PASTED_SPACE = re.compile(rb"^[ -]*([\w.]+:)?\xc2\xa0")
_ADVICE = {
    rb"^ *\t": "indent with spaces, not tabs",
    rb"[:\[,-] *\*": "quote text that starts with *",
    rb"[\[{].*\w\[": "inside [...] or {...}, quote an expression that holds a bracket",
    rb"^[^{]*: [^{]*: ": "quote text that holds a colon",
}


class Limits(NamedTuple):
    size: int = 1 << 20  # In bytes.
    values: int = 200_000  # With aliases expanded.


@dataclass(frozen=True, order=True)
class Place:
    file: Path
    line: int
    word: str | None = field(default=None, compare=False)  # The scalar there, as it was typed.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


Found = list[tuple[Place, str]]


class Text(str):
    place: Place


class Dotted(float):
    """A number such as 32.000, in which some would see thousands."""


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


def placed(value: Any, place: Place) -> Any:
    """Plain dicts and lists, as if all of them had been read at one place."""
    if isinstance(value, dict):
        mapping = Map()
        for key, item in value.items():
            mapping.put(key, placed(item, place), place)
        return mapping
    if isinstance(value, list):
        sequence = Seq()
        for item in value:
            sequence.add(placed(item, place), place)
        return sequence
    return value


class FileErrors(UsageError):
    """Every mistake found in a user's files, one `file:line: message` to a line."""

    def __init__(self, mistakes: Iterable[tuple[Place, str]]) -> None:
        self.mistakes = sorted(set(mistakes))
        lines = [printable(f"{place}: {message}") for place, message in self.mistakes[:MAX_MISTAKES]]
        if len(self.mistakes) > MAX_MISTAKES:
            lines.append("and more")
        super().__init__("\n".join(lines))


def read_yaml(path: Path, limits: Limits = Limits()) -> tuple[Any, Found]:  # noqa: B008 - it is immutable
    """The file's one document, and the mistakes that did not stop it being read."""
    content = _opening_of(path, limits)
    if len(content) > limits.size:
        raise FileErrors([(Place(path, 1), f"the file is larger than the limit of {limits.size:,} bytes")])
    reader = _Reader(path, yaml.parse(content, _LOADER), limits.values)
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
        for event in yaml.parse(_opening_of(path, Limits()), _LOADER):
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


def _opening_of(path: Path, limits: Limits) -> bytes:
    """All of a file that is within the limit, and one byte more of any other."""
    try:
        with path.open("rb") as file:
            return file.read(limits.size + 1)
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


def as_typed(holder: Map | Seq, key: Any) -> Any:
    """A value where text is due, so that 3.10 is not 3.1. None stays None."""
    value = holder[key]
    if isinstance(value, Seq):
        return [as_typed(value, position) for position in range(len(value))]
    return holder.places[key].word if isinstance(value, int | float) else value


def locate(document: Any, path: Iterable[Any], start: Place) -> Place:
    """The place of the deepest value along `path` that the document holds."""
    for step in path:
        if step in getattr(document, "places", ()):
            start, document = document.places[step], document[step]
    return start


class _Reader:
    """Builds values from parser events, so that limits apply before anything large exists."""

    def __init__(self, path: Path, events: Iterator[Any], most_values: int) -> None:
        self.path, self.events, self.most_values = path, events, most_values
        self.mistakes: Found = []
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.words: dict[str, str | None] = {}  # Of the anchors.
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
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            message = f"tags such as {event.tag} are not supported: to YAML, a leading ! starts one"
            self.mistakes.append((self._place(event), message))
        count, deepest, self.deepest = self.count, self.deepest, 0
        self._spend(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(event, depth + 1)
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - count, self.deepest - depth
            self.words[event.anchor] = getattr(event, "value", None)
        self.deepest = max(deepest, self.deepest)
        return value

    def _sequence(self, start: Any, depth: int) -> Seq:
        sequence, items = Seq(), []
        while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
            sequence.add(self._value(item, depth), self._place(item, item))
            items.append(item)
        if start.flow_style:
            self._refuse_thousands(items)
        return sequence

    def _refuse_thousands(self, items: list[Any]) -> None:
        """[2, 1,024] is three numbers to YAML. [2,3,224,224] is plainly four."""
        pairs = [(a, b, b.start_mark.index - a.end_mark.index == 1) for a, b in pairwise(items)]
        pairs = [pair for pair in pairs if isinstance(pair[0], yaml.ScalarEvent)]
        has_spaces = not all(is_tight for *_, is_tight in pairs)
        for first, second, is_tight in pairs:
            if is_tight and isinstance(second, yaml.ScalarEvent) and not (first.style or second.style):
                match = _THOUSANDS.search(f"{first.value},{second.value}")
                if match and (has_spaces or match[2].startswith("0")):
                    readings = (
                        f"write {match[1]}{match[2]} for one number, or {match[1]}, {int(match[2])} for two"
                    )
                    self.mistakes.append((self._place(second), f"{match[0]} is ambiguous: {readings}"))

    def _mapping(self, depth: int) -> Map:
        mapping, merged = Map(), []
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._stop(event, "a key must be a plain name")
            key, content = unicodedata.normalize("NFC", event.value), next(self.events)
            value, place = self._value(content, depth), self._place(event, content)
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
                return Dotted(word) if _DOTTED.fullmatch(word) else float(word)
            if _NON_FINITE.fullmatch(word):
                return float(word.replace(".", ""))
        text = Text(word)
        text.place = self._place(event)
        return text

    def _spend(self, event: Any, count: int, depth: int) -> None:
        self.count, self.deepest = self.count + count, max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self._stop(event, _TOO_DEEP)
        if self.count > self.most_values:
            raise self._stop(
                event, f"more than the limit of {self.most_values:,} values, with aliases expanded"
            )

    def _place(self, event: Any, content: Any = None) -> Place:
        is_alias = isinstance(content, yaml.AliasEvent)
        word = self.words[content.anchor] if is_alias else getattr(content, "value", None)
        return Place(self.path, event.start_mark.line + 1, word)

    def _stop(self, event: Any, message: str) -> FileErrors:
        return FileErrors([*self.mistakes, (self._place(event), message)])
