"""The waiver format: the failures that a team knows of, and has a reason to live with."""

import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field

from optest._base.documents import Located, Several, validate
from optest._base.dtypes import DTYPES, dtype_name
from optest._base.errors import unknown
from optest._base.result import FAILURES, Property, Result
from optest._base.text import is_glob
from optest._base.yaml_files import FileErrors, Limits, Map, Place, Seq, as_typed, read_yaml
from optest._cases.goals import EFFORTS
from optest._checks import all_checks

LIMITS = Limits(32 << 20, 1_000_000)  # Room to name every case of a whole run.
SHUTDOWN = "shutdown"  # As a check: the end of a backend's process.

_MODES = ("xfail", "flaky", "skip")
_GLOB_KEYS = ("backend", "op", "case", "dtype", "check", "symptom", "tensor", "effort")
_SCOPE_KEYS = (*_GLOB_KEYS, "properties", "environment", "max_budget", "non_finite")
_OPERATORS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, ">": operator.gt, "<": operator.lt}
_COMPARISON = re.compile(r"\s*(>=|<=|!=|>|<)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*,?\s*")
_LIKE_A_COMPARISON = re.compile(r"[<>=!≥≤≠]|\d+ ?(\.\.|\+$)")
_NAME_GLOB = re.compile(r"([\w*?]|\[[^]]+\])+")


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("must be some text")
    return value.strip()


def _one_glob(glob: str) -> str:
    if ", " in glob:
        raise ValueError(f"{glob!r} is one glob: for several, write [{glob}]")
    if glob.startswith("!"):
        raise ValueError(f"{glob!r} is a glob, and ! does not negate it: list what is meant")
    return glob


def _name_glob(glob: str) -> str:
    if not _NAME_GLOB.fullmatch(glob):
        raise ValueError(f"{glob!r} can match no name: write several as [a, b], and * for any letters")
    return glob


def _among(kind: str, glob: str, names: Iterable[str]) -> str:
    if not any(fnmatchcase(name, glob) for name in names):
        raise ValueError(unknown(kind, glob, names))
    return glob


def _dtype(glob: str) -> str:
    return _among("dtype", glob, DTYPES) if is_glob(glob) else dtype_name(glob)


def _check(glob: str) -> str:
    return _among("check", glob, [*all_checks(), SHUTDOWN])


def _wanted(value: Any) -> Property:
    if not isinstance(value, str):
        if isinstance(value, dict | list):
            raise ValueError("must be a value, a glob, a comparison or a list of these")
        return value
    text = value.strip()
    if not text or (_LIKE_A_COMPARISON.match(text) and _COMPARISON.sub("", text)):
        raise ValueError('write a comparison with a number, in quotes, as in ">=1024" or ">64, <=128"')
    return text if _COMPARISON.match(text) else _one_glob(text)


def _mode(value: Any) -> str:
    if (mode := str(value).lower()) not in _MODES:
        raise ValueError(unknown("mode", str(value), _MODES))
    return mode


Words = Annotated[str, BeforeValidator(_text)]
Glob = Annotated[Words, AfterValidator(_one_glob)]
NameGlob = Annotated[Glob, AfterValidator(_name_glob)]


def _any() -> Any:
    return Field(["*"], min_length=1)


class Waiver(Located):
    NEVER_NULL: ClassVar = dict.fromkeys(_SCOPE_KEYS, "give it one, or take the key out to waive more")

    backend: Several[Glob] = _any()
    op: Several[NameGlob] = _any()
    case: Several[Glob] = _any()
    dtype: Several[Annotated[Glob, AfterValidator(_dtype)]] = _any()
    check: Several[Annotated[Glob, AfterValidator(_check)]] = _any()
    symptom: Several[Glob] = _any()
    tensor: Several[Glob] = _any()
    effort: Several[Annotated[Glob, AfterValidator(lambda glob: _among("effort", glob, EFFORTS))]] = _any()
    environment: dict[str, Several[Glob]] = Field({})
    properties: dict[str, Several[Annotated[Any, AfterValidator(_wanted)]]] = Field({})
    reason: Words
    mode: Annotated[str, BeforeValidator(_mode)] = "xfail"
    max_budget: float | None = Field(None, gt=0, strict=True)
    non_finite: bool = Field(False, strict=True)

    @classmethod
    def from_shorthand(cls, data: Any) -> Any:
        if not isinstance(data, Map):
            return data
        texts = {key: as_typed(data, key) for key in data.keys() & {*_GLOB_KEYS, "reason"}}
        if isinstance(versions := data.get("environment"), Map):
            texts["environment"] = {key: as_typed(versions, key) for key in versions}
        return data | texts

    def names(self, **given: str) -> bool:
        """Whether its globs for these keys match these words."""
        return all(_matches(word, getattr(self, key)) for key, word in given.items())

    def holds_in(self, effort: str, environment: Mapping[str, str]) -> bool:
        return self.names(effort=effort) and not self.mismatches(environment)

    def mismatches(self, environment: Mapping[str, str]) -> list[str]:
        """The keys in which that environment is not its own."""
        wanted = self.environment.items()
        return [
            key for key, globs in wanted if not (key in environment and _matches(environment[key], globs))
        ]

    def admits(self, key: str, found: Property) -> bool:
        return any(_holds(wanted, found) for wanted in self.properties[key])

    def expects(self, fault: Result) -> bool:
        if self.non_finite and not (fault.budget_used is None and (fault.symptom or "").endswith("values")):
            return False
        return fault.status in FAILURES and self.names(symptom=fault.symptom or "", tensor=fault.tensor or "")

    def tolerates(self, fault: Result) -> bool:
        used = fault.budget_used
        return self.max_budget is None or (used is not None and used <= self.max_budget)


def _matches(word: str, globs: list[str]) -> bool:
    return any(fnmatchcase(word, glob) for glob in globs)


def _holds(wanted: Property, found: Property) -> bool:
    if not isinstance(wanted, str):
        # Results spell infinity as a word.
        is_equal = wanted == found and isinstance(wanted, bool) == isinstance(found, bool)
        return is_equal or str(wanted) == found
    if not wanted.startswith(tuple(_OPERATORS)):
        return fnmatchcase(str(found).lower() if isinstance(found, bool) else str(found), wanted)
    if isinstance(found, bool) or not isinstance(found, int | float):
        return False
    return all(_OPERATORS[sign](found, float(n)) for sign, n in _COMPARISON.findall(wanted))


def read_waivers(path: Path) -> list[Waiver]:
    document, mistakes = read_yaml(path, LIMITS)
    if document is None:
        return []
    if not isinstance(document, Seq):
        raise FileErrors([(Place(path, 1), "a waiver file is a list: start each entry with '- '")])
    for position, entry in enumerate(document):
        mistakes += _conflicts(entry, document.places[position]) if isinstance(entry, Map) else ()
    waivers = validate(list[Waiver], document, path, mistakes)
    for position, waiver in enumerate(waivers):
        waiver._place = document.places[position]
    return waivers


def _conflicts(entry: Map, place: Place) -> Iterator[tuple[Place, str]]:
    if {key for key in entry if entry[key] not in ({}, False)} <= {"reason", "mode"}:
        yield (
            place,
            'this entry would waive everything: say what it is for, or write op: "*" if that is meant',
        )
    if entry.get("non_finite") is True and "max_budget" in entry:
        yield (
            entry.places["max_budget"],
            "an error that is not finite is past any max_budget: take one of them out",
        )
    if str(entry.get("mode")).lower() == "skip":
        for key in entry.keys() & {"symptom", "tensor", "max_budget", "non_finite"}:
            yield entry.places[key], f"a skipped case is never sent, so it has no {key}"
