"""What a record shows to be wrong beyond its failures: gaps in coverage, and stale waivers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from fnmatch import fnmatchcase

from optest._base.result import Result
from optest._results.record import Record
from optest._results.verdict import FAILED, NO_VERDICT, WARNING, Problem

Group = tuple[str, str, str, str]  # Backend, op, dtype and check.


def problems_of(record: Record, promised: Set[Group] = frozenset()) -> list[Problem]:
    """`promised` is what other shards will check."""
    checked = checked_groups(record.results) | promised
    return [*_stale_waivers(record), *_unmet_requirements(record, checked), *_idle_backends(record, checked)]


def checked_groups(results: Iterable[Result]) -> set[Group]:
    return {result.group for result in results if result.was_checked}


def _idle_backends(record: Record, checked: Set[Group]) -> Iterator[Problem]:
    busy = {group[0] for group in checked}
    named = dict.fromkeys(record.selection.get("backends") or record.environment.get("backends", ()))
    for name in named | dict.fromkeys(result.backend for result in record.results):
        if name not in busy:
            yield Problem(f"nothing was checked on {name}", NO_VERDICT)


def _unmet_requirements(record: Record, checked: Set[Group]) -> Iterator[Problem]:
    if not record.require:
        return
    groups = defaultdict(set)
    for result in record.results:
        groups[result.op].add(result.group)
    met = {group[:depth] for group in checked for depth in (2, 3, 4)}
    unmet: dict[str, set[str]] = {}
    for op, *globs in (requirement.split("/") for requirement in record.require):
        for group in groups.get(op, ()):
            if all(map(fnmatchcase, group[2:], globs)) and (scope := group[: 2 + len(globs)]) not in met:
                unmet.setdefault(scope[0], set()).add("/".join(scope[1:]))
    for backend, scopes in sorted(unmet.items()):
        yield Problem(f"required, but not checked on {backend}: {', '.join(sorted(scopes))}", FAILED)


def _stale_waivers(record: Record) -> Iterator[Problem]:
    for use in record.waivers:
        is_unneeded = use.mode == "xfail" and use.passed and not use.failing
        if use.in_selection and (is_unneeded or not use.matched):
            why = f"no longer fails: {use.passed:,} pass" if is_unneeded else "matches nothing"
            text = f"{use.place}: stale waiver, {why} ({use.reason})"
            yield Problem(text, FAILED if record.strict_waivers else WARNING)
