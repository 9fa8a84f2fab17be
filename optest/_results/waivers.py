"""Waiver files: the failures that a team knows of, and has a reason to live with."""

import operator
import re
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from optest._base.documents import Located, Several, validate
from optest._base.dtypes import DTYPES, dtype_name
from optest._base.errors import unknown
from optest._base.result import FAILURES, Property, Result
from optest._base.yaml_files import FileErrors, Place, Seq, read_yaml
from optest._checks import all_checks

_MODES = ("xfail", "flaky", "skip")
_OPERATORS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, ">": operator.gt, "<": operator.lt}
_COMPARISON = re.compile(r"\s*(>=|<=|!=|>|<)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*,?\s*")


def unwaived(result: Result) -> Result:
    """The result as the engine gave it."""
    if result.status != "waived":
        return result
    return replace(result, status=result.waived_status or "not_run", reason=None, waived_status=None)


def _text(value: Any) -> str:
    if isinstance(value, dict | list) or value is None or not str(value).strip():
        raise ValueError("must be some text")
    return str(value).strip()


def _among(kind: str, glob: str, names: Iterable[str]) -> str:
    if not any(fnmatchcase(name, glob) for name in names):
        raise ValueError(unknown(kind, glob, names))
    return glob


def _dtype(glob: str) -> str:
    return _among("dtype", glob, DTYPES) if set(glob) & set("*?[") else dtype_name(glob)


def _wanted(value: Any) -> Property:
    if not isinstance(value, str):
        if isinstance(value, dict | list):
            raise ValueError("must be a value, a glob, a comparison or a list of these")
        return value
    text = value.strip()
    if not text or (text.startswith(tuple(_OPERATORS)) and _COMPARISON.sub("", text)):
        raise ValueError('write a comparison with a number, in quotes, as in ">1024" or ">64, <=128"')
    return text


def _mode(value: Any) -> str:
    if (mode := str(value).lower()) not in _MODES:
        raise ValueError(unknown("mode", str(value), _MODES))
    return mode


Words = Annotated[str, BeforeValidator(_text)]
CheckGlob = Annotated[Words, AfterValidator(lambda glob: _among("check", glob, all_checks()))]


class Waiver(Located):
    backend: Several[Words] = Field(["*"], min_length=1)
    op: Several[Words] = Field(["*"], min_length=1)
    case: Several[Words] = Field(["*"], min_length=1)
    dtype: Several[Annotated[Words, AfterValidator(_dtype)]] = Field(["*"], min_length=1)
    check: Several[CheckGlob] = Field(["*"], min_length=1)
    symptom: Several[Words] = Field(["*"], min_length=1)
    properties: dict[str, Several[Annotated[Any, AfterValidator(_wanted)]]] = {}  # noqa: RUF012
    reason: Words
    mode: Annotated[str, BeforeValidator(_mode)] = "xfail"
    max_budget: float | None = Field(None, gt=0, strict=True)

    def names(self, **given: str) -> bool:
        """Whether its globs for these keys match these words."""
        return all(any(fnmatchcase(word, glob) for glob in getattr(self, key)) for key, word in given.items())

    def selects(self, result: Result) -> bool:
        """Whether it means this case, given that it names the backend, op, dtype and check."""
        found = result.properties
        return all(
            key in found and any(_holds(wanted, found[key]) for wanted in alternatives)
            for key, alternatives in self.properties.items()
        ) and self.names(case=result.case)

    def expects(self, result: Result) -> bool:
        return result.status in FAILURES and self.names(symptom=result.symptom or "")

    def tolerates(self, result: Result) -> bool:
        used = result.budget_used
        return self.max_budget is None or (used is not None and used <= self.max_budget)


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


class Waivers:
    def __init__(self, paths: Iterable[str | Path] = ()) -> None:
        self.entries: list[Waiver] = []
        self._naming: dict[tuple[str, str, str, str], list[Waiver]] = {}
        mistakes = []
        for path in dict.fromkeys(map(Path, paths)):
            try:
                self.entries += _read(path)
            except FileErrors as error:
                mistakes += error.mistakes
        if mistakes:
            raise FileErrors(mistakes)

    def selecting(self, result: Result) -> list[Waiver]:
        if not self.entries:
            return []
        if (group := result.group) not in self._naming:
            names = dict(zip(("backend", "op", "dtype", "check"), group, strict=True))
            self._naming[group] = [waiver for waiver in self.entries if waiver.names(**names)]
        return [waiver for waiver in self._naming[group] if waiver.selects(result)]

    def skipped(self, planned: Result) -> Result | None:
        for waiver in self.selecting(planned):
            if waiver.mode == "skip":
                message = f"never sent: {waiver.reason}"
                return replace(planned, status="waived", message=message, reason=waiver.reason)
        return None

    def applied(self, result: Result) -> Result:
        if result.status not in FAILURES:
            return result
        expecting = [waiver for waiver in self.selecting(result) if waiver.expects(result)]
        for waiver in expecting:
            if waiver.tolerates(result):
                return replace(result, status="waived", reason=waiver.reason, waived_status=result.status)
        for waiver in expecting:
            note = f"\npast the max_budget of {waiver.max_budget:g} that {waiver.place} waives"
            result.message = (result.message or "").removesuffix(note) + note  # A resumed result has it.
        return result


def _read(path: Path) -> list[Waiver]:
    document, mistakes = read_yaml(path)
    if document is None:
        return []
    if not isinstance(document, Seq):
        raise FileErrors([(Place(path, 1), "a waiver file is a list: start each entry with '- '")])
    for position, entry in enumerate(document):
        if isinstance(entry, dict) and str(entry.get("mode")).lower() == "skip":
            message = "a skipped case is never sent, so it has no"
            keys = [key for key in ("symptom", "max_budget") if entry.get(key) is not None]
            mistakes += [(document[position].places[key], f"{message} {key}") for key in keys]
    waivers = validate(list[Waiver], document, path, mistakes)
    for position, waiver in enumerate(waivers):
        waiver._place = document.places[position]
    return waivers
