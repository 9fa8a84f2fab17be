"""What a record shows to be wrong beyond its failures: gaps in coverage, and stale waivers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from fnmatch import fnmatchcase

from optest._base.result import DECLINED, FAILURES, Group, Result
from optest._base.text import counted
from optest._checks import error, output
from optest._results.record import Record
from optest._results.verdict import FAILED, NO_VERDICT, WARNING, Problem

_FEWEST_DECLINED, _MOST_NAMED = 4, 8


def problems_of(record: Record, promised: Set[Group] = frozenset()) -> list[Problem]:
    """`promised` is what other shards will check."""
    coverage = _Coverage(record, promised)
    return [
        *_stale_waivers(record),
        *_unmet_requirements(record, coverage),
        *_idle(record, coverage),
        *little_accepted(record.results),
    ]


def has_checked(results: Iterable[Result]) -> bool:
    """Refusing bad calls or taking empty tensors says little of a kernel, so counts only if that is all."""
    results = list(results)
    results = [result for result in results if result.check != error.CHECK.name] or results
    empty = {result.case for result in results if result.empty}
    results = [result for result in results if result.case not in empty] or results
    return any(result.was_checked for result in results)


def little_accepted(results: Iterable[Result]) -> Iterator[Problem]:
    """Kernels that decline most of what they are sent. A dtype that one lacks does not count against it."""
    tallies: dict[tuple[str, str], dict[str, Counter[bool]]] = defaultdict(lambda: defaultdict(Counter))
    for result in results:
        if result.check == output.CHECK.name and (
            result.status != "unsupported" or result.symptom == DECLINED
        ):
            tallies[result.backend, result.op][result.dtype][result.symptom != DECLINED] += 1
    shares = defaultdict(list)
    for (backend, op), by_dtype in tallies.items():
        counts = sum([one for one in by_dtype.values() if one[True]] or by_dtype.values(), Counter[bool]())
        if counts[False] > max(counts[True], _FEWEST_DECLINED):
            shares[backend].append(f"{op} took {counts[True]:,} of {counts.total():,} cases")
    for backend, own in shares.items():
        advice = "state the calls that a kernel takes with where=, and it gets a full set of them"
        yield Problem(f"little was accepted on {backend}: {', '.join(own)}; {advice}", WARNING)


def idle_backend(name: str) -> Problem:
    return Problem(f"nothing was checked on {name}", NO_VERDICT)


class _Coverage:
    def __init__(self, record: Record, promised: Set[Group]) -> None:
        self.backends, self.promised = record.backends, {g[:depth] for g in promised for depth in range(1, 5)}
        self.groups: dict[Group, list[Result]] = defaultdict(list)
        for result in record.results:
            self.groups[result.group].append(result)
        self.under: dict[tuple[str, ...], list[Group]] = defaultdict(list)
        for group in self.groups:
            for depth in range(1, 5):
                self.under[group[:depth]].append(group)

    def holds(self, *scope: str) -> bool:
        """Of a backend, or of its op, dtype or check."""
        results = (result for group in self.under.get(scope, ()) for result in self.groups[group])
        return scope in self.promised or has_checked(results)


def _idle(record: Record, coverage: _Coverage) -> Iterator[Problem]:
    if record.partial and any(result.status in FAILURES for result in record.results):
        return  # It has its verdict.
    unreached = {(one.backend, one.op) for one in record.results if one.was_left_out}
    for backend in coverage.backends:
        if ops := sorted(op for own, op in unreached if own == backend and not coverage.holds(own, op)):
            which = ", ".join(ops[:_MOST_NAMED]) + (" and more" if ops[_MOST_NAMED:] else "")
            text = f"time ran out before any check of {counted(len(ops), 'op')} on {backend}: {which}"
            yield Problem(text, NO_VERDICT)
    if not coverage.backends:
        yield idle_backend("any backend")
    yield from (idle_backend(name) for name in coverage.backends if not coverage.holds(name))
    for glob, ops in record.op_globs.items():
        if not any(coverage.holds(backend, op) for backend in coverage.backends for op in ops):
            yield Problem(f"nothing was checked for --op {glob}", NO_VERDICT)


def _unmet_requirements(record: Record, coverage: _Coverage) -> Iterator[Problem]:
    required = _required_of_results(record, coverage) if record.required is None else record.required
    for backend in sorted(coverage.backends):
        if unmet := [scope for scope in required if not coverage.holds(backend, *scope.split("/"))]:
            yield Problem(f"required, but not checked on {backend}: {', '.join(sorted(unmet))}", FAILED)


def _required_of_results(record: Record, coverage: _Coverage) -> list[str]:
    """For a file that has only the globs: what they match among its results."""
    scopes = set()
    for op, *globs in (requirement.split("/") for requirement in record.require):
        groups = (group for backend in coverage.backends for group in coverage.under.get((backend, op), ()))
        scopes |= {"/".join(g[1 : 2 + len(globs)]) for g in groups if all(map(fnmatchcase, g[2:], globs))}
    return list(scopes)


def _stale_waivers(record: Record) -> Iterator[Problem]:
    for use in record.waivers:
        is_unneeded = use.mode == "xfail" and use.passed and not use.failing
        if use.in_selection and (is_unneeded or not use.matched):
            why = f"no longer fails: {use.passed:,} pass" if is_unneeded else "matches nothing"
            text = f"{use.place}: stale waiver, {why} ({use.reason})"
            yield Problem(text, FAILED if record.strict_waivers else WARNING)
