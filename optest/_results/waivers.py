"""Applying waivers to results. An index keeps the time for a result from growing with their number."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from optest._backend.lookup import shipped_waivers
from optest._base.result import FAILURES, FORWARD_SYMPTOM, FROZEN_SYMPTOM, Group, Property, Result
from optest._base.text import is_glob
from optest._base.yaml_files import FileErrors
from optest._checks import output
from optest._results.waiver_files import SHUTDOWN, Waiver, read_waivers

PAST_MAX_BUDGET = "past the max_budget"
_GROUP_KEYS = ("backend", "op", "dtype", "check")
_WILDCARDS = re.compile(r"[*?]|\[.*")


def unwaived(result: Result) -> Result:
    """The result as the engine gave it."""
    if result.status != "waived":
        return result
    return replace(result, status=result.waived_status or "not_run", reason=None, waived_status=None)


def waiver_path(name: str | Path) -> Path:
    """An adapter's name stands for the file that ships with it, unless a file has that name."""
    return Path(name) if Path(name).is_file() else shipped_waivers().get(str(name), Path(name))


class _Globs:
    """Which entries have a glob that matches a word. Entries are known by their positions."""

    def __init__(self, globs_by_entry: Iterable[tuple[int, list[str]]]) -> None:
        self.literal: dict[str, list[int]] = defaultdict(list)
        wild: dict[str, list[int]] = defaultdict(list)
        for position, globs in globs_by_entry:
            for glob in globs:
                (wild if is_glob(glob) else self.literal)[glob].append(position)
        # Looking for its longest stretch of plain text rules most globs out, before they are compiled.
        self.wild = [(max(_WILDCARDS.split(glob), key=len), glob, own) for glob, own in wild.items()]

    def matching(self, word: str) -> set[int]:
        hits = (own for plain, glob, own in self.wild if plain in word and fnmatchcase(word, glob))
        return set(self.literal.get(word, ())).union(*hits)


class Waivers:
    def __init__(self, paths: Iterable[str | Path] = ()) -> None:
        self.entries: list[Waiver] = []
        mistakes = []
        for path in dict.fromkeys(map(waiver_path, paths)):
            try:
                self.entries += read_waivers(path)
            except FileErrors as error:
                mistakes += error.mistakes
        if mistakes:
            raise FileErrors(mistakes)
        self._index()
        self._effort = ""
        self._environments: Mapping[str, Mapping[str, str]] = {}
        self._naming: dict[Group, set[int]] = {}

    def within(self, effort: str, environments: Mapping[str, Mapping[str, str]]) -> "Waivers":
        """For a run at this effort, whose backends say this of themselves."""
        bound = copy(self)
        bound._effort, bound._environments, bound._naming, bound._named = effort, environments, {}, {}
        return bound

    def named(self, key: str, word: str) -> set[int]:
        """The positions of those that name this backend, op, dtype or check, and hold in this run."""
        if (key, word) not in self._named:
            found = self._globs[key].matching(word)
            if key == "backend":
                environment = self._environments.get(word, {})
                found = {at for at in found if self.entries[at].holds_in(self._effort, environment)}
            self._named[key, word] = found
        return self._named[key, word]

    def misplaced(self, backend: str) -> Iterator[Waiver]:
        """The first of each file that names this backend, but only ever in other environments."""
        environment, by_file = self._environments.get(backend, {}), defaultdict(list)
        for position in sorted(self._globs["backend"].matching(backend)):
            by_file[self.entries[position].place.file].append(self.entries[position])
        return (own[0] for own in by_file.values() if all(one.mismatches(environment) for one in own))

    def naming(self, group: Group) -> set[int]:
        if group not in self._naming:
            self._naming[group] = set.intersection(*map(self.named, _GROUP_KEYS, group))
        return self._naming[group]

    def selecting(self, result: Result) -> list[Waiver]:
        if not (self.entries and (named := self.naming(result.group))):
            return []
        found, candidates = result.properties, self._cases.matching(result.case) | (self._general & named)
        for key in self._anchored.keys() & found.keys():
            candidates.update(self._admitting(key, found[key]))
        waivers = (self.entries[position] for position in sorted(candidates & named))
        return [w for w in waivers if all(key in found and w.admits(key, found[key]) for key in w.properties)]

    def skipped(self, planned: Result) -> Result | None:
        for waiver in self.selecting(planned) if self._has_skips else ():
            if waiver.mode == "skip":
                message = f"never sent: {waiver.reason}"
                return replace(planned, status="waived", message=message, reason=waiver.reason)
        return None

    def applied(self, result: Result) -> Result:
        """Waived only if all that is wrong with it is. Otherwise a fault that is not comes first."""
        if result.status not in FAILURES or not self.entries:
            return result
        reasons = []
        for fault in result.by_fault():
            expecting = self.expecting(fault)
            if tolerating := [waiver for waiver in expecting if waiver.tolerates(fault)]:
                reasons.append(tolerating[0].reason)
                continue
            for waiver in expecting[:1]:
                note = f"\n{PAST_MAX_BUDGET} of {waiver.max_budget:g} that {waiver.place} waives"
                fault = replace(fault, message=(fault.message or "").removesuffix(note) + note)  # If resumed.
            return fault
        reason = "; ".join(dict.fromkeys(reasons))
        return replace(result, status="waived", reason=reason, waived_status=result.status)

    def for_shutdown(self, backend: str) -> Waiver | None:
        """Only one that spells the check out: `*` is not meant to reach this far."""
        waivers = (self.entries[position] for position in sorted(self.named("backend", backend)))
        return next((waiver for waiver in waivers if SHUTDOWN in waiver.check), None)

    def expecting(self, fault: Result) -> list[Waiver]:
        """A prefix narrows a symptom, so a waiver for the plain one covers it too."""
        symptom = (fault.symptom or "").removeprefix(FROZEN_SYMPTOM)
        readings = [fault] if symptom == fault.symptom else [fault, replace(fault, symptom=symptom)]
        if symptom.startswith(FORWARD_SYMPTOM):
            symptom = symptom.removeprefix(FORWARD_SYMPTOM)
            readings.append(replace(fault, check=output.CHECK.name, symptom=symptom))
        return [waiver for one in readings for waiver in self.selecting(one) if waiver.expects(one)]

    def _index(self) -> None:
        """Each entry is filed under its ids, or else under its most telling property."""
        entries = list(enumerate(self.entries))
        self._has_skips = any(waiver.mode == "skip" for waiver in self.entries)
        self._globs = {key: _Globs((at, getattr(w, key)) for at, w in entries) for key in _GROUP_KEYS}
        self._cases = _Globs((at, waiver.case) for at, waiver in entries if "*" not in waiver.case)
        others = [(at, waiver) for at, waiver in entries if "*" in waiver.case]
        self._general = {at for at, waiver in others if not waiver.properties}
        conditions = defaultdict(set)
        for key, wanted in (pair for _, waiver in others for pair in waiver.properties.items()):
            conditions[key].add(repr(wanted))
        self._anchored: dict[str, list[int]] = defaultdict(list)
        for at, waiver in others:
            if waiver.properties:
                self._anchored[max(waiver.properties, key=lambda key: len(conditions[key]))].append(at)
        self._named: dict[tuple[str, str], set[int]] = {}
        self._admitted: dict[tuple[str, str], list[int]] = {}

    def _admitting(self, key: str, found: Property) -> list[int]:
        if (address := (key, repr(found))) not in self._admitted:
            self._admitted[address] = [
                at for at in self._anchored[key] if self.entries[at].admits(key, found)
            ]
        return self._admitted[address]
