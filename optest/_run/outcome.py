"""What is wrong with a run beyond its failures, and the exit status that sums it all up."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from optest._dtypes import NAMES, dtype_name
from optest._errors import UsageError, unknown
from optest._result import FAILURES, Result
from optest._run.job import Job
from optest._run.record import Record, WaiverUse, was_checked
from optest._run.runner import Runner, Unit
from optest._run.waivers import Waiver, unwaived

Group = tuple[str, str, str, str]  # Backend, op, dtype and check.


class Complaint(NamedTuple):
    text: str
    exit_status: int  # 0 for a warning.


def exit_status(results: Iterable[Result], complaints: Iterable[Complaint]) -> int:
    statuses = {result.status for result in results}
    own = 2 if "error" in statuses else int(not statuses.isdisjoint(FAILURES))
    return max([own, *(complaint.exit_status for complaint in complaints)])


def complaints_of(job: Job, record: Record, elsewhere: list[Unit]) -> list[Complaint]:
    """`elsewhere` holds the other shards' units: what they should settle is left to the merged report."""
    runner = job.runner
    backends = [target.name for target in runner.targets]
    promised = {
        (backend, *unit, check)
        for unit in elsewhere
        for backend in backends
        for check in runner.checks
        if job.covers(backend, unit, check)
    }
    checked = checked_groups(record.results) | promised
    ops = {op for _, op, _, _ in checked}
    idle = [glob for glob in runner.settings.ops if ops.isdisjoint(runner.catalogue.matching([glob]))]
    settled = [
        use
        for waiver, use in zip(job.waivers.entries, record.waivers, strict=True)
        if not any(waiver.names(backend=b, op=op, dtype=d, check=c) for b, op, d, c in promised)
    ]
    return [
        *stale_waivers(settled, record.strict_waivers),
        *unmet_requirements(record, checked),
        *idle_backends(backends, checked),
        *(Complaint(f"nothing was checked for --op {glob}", 2) for glob in idle),
    ]


def checked_groups(results: Iterable[Result]) -> set[Group]:
    return {(r.backend, r.op, r.dtype, r.check) for r in results if was_checked(r)}


def idle_backends(backends: Iterable[str], checked: set[Group]) -> Iterator[Complaint]:
    busy = {group[0] for group in checked}
    return (Complaint(f"nothing was checked on {name}", 2) for name in backends if name not in busy)


def requirements(runner: Runner, globs: Iterable[str]) -> list[str]:
    """Each OP[/DTYPE[/CHECK]] of --require, for every op that it matches."""
    from optest._checks import all_checks

    found = []
    for glob in globs:
        ops, *rest = glob.split("/", 2)
        if rest and not set(rest[0]) & set("*?["):
            rest[0] = dtype_name(rest[0])
        for part, (kind, names) in zip(rest, [("dtype", NAMES), ("check", all_checks())], strict=False):
            if not any(fnmatchcase(name, part) for name in names):
                raise UsageError(f"--require {glob}: {unknown(kind, part, names)}")
        found += ["/".join([op, *rest]) for op in runner.catalogue.matching([ops])]
    return found


def unmet_requirements(record: Record, checked: set[Group]) -> Iterator[Complaint]:
    if not record.require:
        return
    groups: dict[str, set[Group]] = {}
    for r in record.results:
        groups.setdefault(r.op, set()).add((r.backend, r.op, r.dtype, r.check))
    met = {group[:depth] for group in checked for depth in (2, 3, 4)}
    unmet: dict[str, set[str]] = {}
    for op, *globs in (requirement.split("/") for requirement in record.require):
        for group in groups.get(op, ()):
            if all(map(fnmatchcase, group[2:], globs)) and (scope := group[: 2 + len(globs)]) not in met:
                unmet.setdefault(scope[0], set()).add("/".join(scope[1:]))
    for backend, scopes in sorted(unmet.items()):
        yield Complaint(f"required, but not checked on {backend}: {', '.join(sorted(scopes))}", 1)


def waiver_uses(job: Job, results: Iterable[Result]) -> list[WaiverUse]:
    uses = {
        id(waiver): WaiverUse(
            str(waiver.place), waiver.reason, waiver.mode, in_selection=_is_judged(job, waiver)
        )
        for waiver in job.waivers.entries
    }
    for result in results if uses else ():
        for waiver in job.waivers.selecting(result) if result.status != "unsupported" else ():
            use = uses[id(waiver)]
            use.matched += 1
            use.passed += result.status == "pass"
            use.failing += waiver.expects(unwaived(result))
    return list(uses.values())


def stale_waivers(uses: Iterable[WaiverUse], is_strict: bool) -> Iterator[Complaint]:
    for use in uses:
        is_unneeded = use.mode == "xfail" and use.passed and not use.failing
        if use.in_selection and (is_unneeded or not use.matched):
            why = f"no longer fails: {use.passed:,} pass" if is_unneeded else "matches nothing"
            yield Complaint(f"{use.place}: stale waiver, {why} ({use.reason})", int(is_strict))


def _is_judged(job: Job, waiver: Waiver) -> bool:
    """Whether the selection reaches all the ops that it is about."""
    runner, settings = job.runner, job.runner.settings
    targets = [target for target in runner.targets if waiver.names(backend=target.name)]
    if not targets or settings.cases or not any(waiver.names(check=check) for check in runner.checks):
        return False
    ops = {op for op in runner.catalogue.names if waiver.names(op=op)}
    prefixes = [glob.partition("/")[0] for glob in waiver.case]  # An id starts with its op.
    ops = {op for op in ops if any(fnmatchcase(op, prefix) for prefix in prefixes)} or ops
    ops = {op for op in ops if any(target.kernel(op) for target in targets)} or ops
    units = [unit for unit in runner.units if unit.op in ops]
    if settings.dtypes and ops:
        infixes = [part for glob in waiver.case for part in glob.split("/")[2:3] if part in NAMES]
        units = [u for u in units if waiver.names(dtype=u.dtype) and u.dtype in (infixes or NAMES)]
    return ops <= {unit.op for unit in units}
