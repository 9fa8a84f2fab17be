"""What a run can be held to, given what it selects: `--require`, its waivers, and each `--op`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache, partial

from optest._base.dtypes import DTYPES, dtype_name
from optest._base.errors import UsageError, unknown
from optest._base.result import FAILURES, Result
from optest._base.text import is_glob
from optest._cases.goals import EFFORTS
from optest._cases.plan import plan
from optest._checks import all_checks
from optest._engine.run import Run
from optest._engine.schedule import Unit
from optest._results.problems import problems_of
from optest._results.record import Record, WaiverUse
from optest._results.verdict import WARNING, Problem
from optest._results.waiver_files import Waiver
from optest._results.waivers import unwaived


def requirements(run: Run, globs: Iterable[str]) -> list[str]:
    """What each OP[/DTYPE[/CHECK]] of --require comes to.

    A part that is spelt out is required whatever the run selects. A wildcard ranges over the selection,
    unless that leaves nothing.
    """
    found = []
    for glob in globs:
        parts = _parts(glob)
        scopes = list(_scopes(run, parts, is_within_selection=True)) or list(_scopes(run, parts, False))
        if not scopes:
            raise UsageError(f"--require {glob}: no spec has such cases, so it could never be checked")
        found += scopes
    return list(dict.fromkeys(found))


def _parts(glob: str) -> list[str]:
    ops, *rest = glob.split("/", 2)
    if rest and not is_glob(rest[0]):
        rest[0] = dtype_name(rest[0])
    for part, (kind, names) in zip(rest, [("dtype", [*DTYPES]), ("check", [*all_checks()])], strict=False):
        if not any(fnmatchcase(name, part) for name in names):
            raise UsageError(f"--require {glob}: {unknown(kind, part, names)}")
    return [ops, *rest]


def _scopes(run: Run, parts: list[str], is_within_selection: bool) -> Iterator[str]:
    def narrowed(position: int, names: Iterable[str], selected: Iterable[str]) -> list[str]:
        allowed = set(selected if is_within_selection and is_glob(parts[position]) else names)
        return [
            name for name in names if name in allowed and (not position or fnmatchcase(name, parts[position]))
        ]

    for op in narrowed(0, run.catalogue.matching(parts[:1]), (unit.op for unit in run.units)):
        if len(parts) == 1:
            yield op
            continue
        spec = run.catalogue[op]
        dtypes = run.dtypes_of(spec) if is_glob(parts[1]) else spec.all_dtypes
        for dtype in narrowed(1, dtypes, (unit.dtype for unit in run.units if unit.op == op)):
            if len(parts) == 2:
                yield f"{op}/{dtype}"
                continue
            selected = (check.name for target in run.targets for check in run.checks_of(target, op))
            checks = narrowed(2, all_checks(), selected)
            yield from (f"{op}/{dtype}/{name}" for name in checks if _has_check(run, Unit(op, dtype), name))


def _has_check(run: Run, unit: Unit, name: str) -> bool:
    check = all_checks()[name]
    if check.is_default and not run.settings.cases:  # The quick plan has every entry, and costs far less.
        return any(map(check.applies, plan(run.catalogue[unit.op], unit.dtype, "quick", 0)))
    return any(map(check.applies, run.cases(unit, check.cases)))


def run_problems(run: Run, record: Record, elsewhere: list[Unit]) -> list[Problem]:
    """`elsewhere` holds the other shards' units: what they should settle is left to the merged report."""
    promised = {
        (target.name, *unit, check.name)
        for unit in elsewhere
        for target in run.targets
        for check in run.checks_of(target, unit.op)
        if run.covers(target, unit, check.role)
    }
    unsettled = set().union(*map(run.waivers.naming, promised))
    settled = [use for position, use in enumerate(record.waivers) if position not in unsettled]
    problems = problems_of(replace(record, waivers=settled), promised)
    return [*problems, *_unrun_offshoots(run), *_misplaced_waivers(run)]


def _misplaced_waivers(run: Run) -> Iterator[Problem]:
    """Such as the shipped ones, beside another version of their library."""
    for target in run.targets:
        found = target.coverage.environment
        for waiver in run.waivers.misplaced(target.name):
            key = waiver.mismatches(found)[0]
            why = f"its {key} is {found.get(key, 'not stated')}, not {' or '.join(waiver.environment[key])}"
            yield Problem(f"no waiver in {waiver.place.file} holds for {target.name}: {why}", WARNING)


def _unrun_offshoots(run: Run) -> Iterator[Problem]:
    """A file that was meant to add cases to an op defines a new one if its `op` is misspelt."""
    names = set(run.catalogue.names)

    def has_kernel(op: str) -> bool:
        return any(target.kernel(op) for target in run.targets)

    for op in dict.fromkeys(unit.op for unit in run.units if unit.op in run.catalogue.own):
        spec = run.catalogue[op]
        if spec.extends and spec.extends in names and has_kernel(spec.extends) and not has_kernel(op):
            advice = f"to add its cases to {spec.extends}, write `op: {spec.extends}`"
            yield Problem(f"{spec.place}: no backend has a kernel for {op}; {advice}", WARNING)


def waiver_uses(run: Run, results: Iterable[Result], is_partial: bool = False) -> list[WaiverUse]:
    entries, judged = run.waivers.entries, set() if is_partial else _judged(run)
    uses = {
        id(one): WaiverUse(str(one.place), one.reason, one.mode, in_selection=position in judged)
        for position, one in enumerate(entries)
    }
    for result in results if uses else ():
        faults = unwaived(result).by_fault() if result.status in (*FAILURES, "waived") else []
        expecting = {id(waiver) for fault in faults for waiver in run.waivers.expecting(fault)}
        for waiver in run.waivers.selecting(result) if result.status != "unsupported" else ():
            use = uses[id(waiver)]
            use.matched += 1
            use.passed += result.status == "pass"
            use.failing += id(waiver) in expecting
    return list(uses.values())


def _judged(run: Run) -> set[int]:
    """The positions of the waivers that this run holds all that it takes to call stale."""
    waivers, judged = run.waivers, set[int]()
    if run.settings.cases or not waivers.entries:
        return judged
    ops, backends = defaultdict(list), defaultdict(list)
    for op in run.catalogue.names:
        for position in waivers.named("op", op):
            ops[position].append(op)
    for target in run.targets:
        for position in waivers.named("backend", target.name):
            backends[position].append(target.name)
    reaches = cache(partial(_reaches, run))
    for position in backends.keys() & set().union(*(waivers.named("check", one.name) for one in run.checks)):
        waiver = waivers.entries[position]
        ids = [glob.split("/") for glob in waiver.case]  # An id starts with its op, and has its dtype third.
        prefixes = frozenset(parts[0] for parts in ids)
        infixes = frozenset(part for parts in ids for part in parts[2:3] if part in DTYPES)
        scope = tuple(backends[position]), tuple(ops[position]), tuple(waiver.dtype), prefixes, infixes
        if _is_at_its_effort(run, waiver) and reaches(*scope):
            judged.add(position)
    return judged


def _is_at_its_effort(run: Run, waiver: Waiver) -> bool:
    """One that names efforts may be needed only at the greatest of them."""
    if "effort" not in waiver.model_fields_set:
        return True
    return run.settings.effort == [effort for effort in EFFORTS if waiver.names(effort=effort)][-1]


def _reaches(
    run: Run,
    backends: tuple[str, ...],
    named: tuple[str, ...],
    dtypes: tuple[str, ...],
    prefixes: frozenset[str],
    infixes: frozenset[str],
) -> bool:
    """Whether the selection reaches all the ops that a waiver is about."""
    ops = {op for op in named if any(fnmatchcase(op, prefix) for prefix in prefixes)} or set(named)
    ops = {op for op in ops if any(run.target(name).kernel(op) for name in backends)} or ops
    units = [unit for unit in run.units if unit.op in ops]
    if run.settings.dtypes:
        units = [u for u in units if any(fnmatchcase(u.dtype, glob) for glob in dtypes)]
        units = [unit for unit in units if unit.dtype in (infixes or DTYPES)]
    return ops <= {unit.op for unit in units}
