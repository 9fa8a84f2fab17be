"""What a run can be held to, given what it selects: `--require`, its waivers, and each `--op`."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

from optest._base.dtypes import DTYPES, dtype_name
from optest._base.errors import UsageError, unknown
from optest._base.result import Result
from optest._checks import all_checks
from optest._engine.run import Run, Unit
from optest._results.problems import checked_groups, problems_of
from optest._results.record import Record, WaiverUse
from optest._results.verdict import NO_VERDICT, Problem
from optest._results.waivers import Waiver, unwaived


def requirements(run: Run, globs: Iterable[str]) -> list[str]:
    """Each OP[/DTYPE[/CHECK]] of --require, for every op that it matches."""
    found, valid = [], {"dtype": list(DTYPES), "check": list(all_checks())}
    for glob in globs:
        ops, *rest = glob.split("/", 2)
        if rest and not set(rest[0]) & set("*?["):
            rest[0] = dtype_name(rest[0])
        for part, (kind, names) in zip(rest, valid.items(), strict=False):
            if not any(fnmatchcase(name, part) for name in names):
                raise UsageError(f"--require {glob}: {unknown(kind, part, names)}")
        found += ["/".join([op, *rest]) for op in run.catalogue.matching([ops])]
    return found


def run_problems(run: Run, record: Record, elsewhere: list[Unit]) -> list[Problem]:
    """`elsewhere` holds the other shards' units: what they should settle is left to the merged report."""
    promised = {
        (target.name, *unit, check.name)
        for unit in elsewhere
        for target in run.targets
        for check in run.checks
        if run.covers(target, unit, check.role)
    }
    settled = [
        use
        for waiver, use in zip(run.waivers.entries, record.waivers, strict=True)
        if not any(waiver.names(backend=b, op=op, dtype=d, check=c) for b, op, d, c in promised)
    ]
    problems = problems_of(replace(record, waivers=settled), promised)
    ops = {op for _, op, _, _ in checked_groups(record.results) | promised}
    idle = [glob for glob in run.settings.ops if ops.isdisjoint(run.catalogue.matching([glob]))]
    return problems + [Problem(f"nothing was checked for --op {glob}", NO_VERDICT) for glob in idle]


def waiver_uses(run: Run, results: Iterable[Result]) -> list[WaiverUse]:
    uses = {id(one): WaiverUse(str(one.place), one.reason, one.mode) for one in run.waivers.entries}
    for waiver in run.waivers.entries:
        uses[id(waiver)].in_selection = _is_judged(run, waiver)
    for result in results if uses else ():
        for waiver in run.waivers.selecting(result) if result.status != "unsupported" else ():
            use = uses[id(waiver)]
            use.matched += 1
            use.passed += result.status == "pass"
            use.failing += waiver.expects(unwaived(result))
    return list(uses.values())


def _is_judged(run: Run, waiver: Waiver) -> bool:
    """Whether the selection reaches all the ops that it is about."""
    targets = [target for target in run.targets if waiver.names(backend=target.name)]
    if not targets or run.settings.cases or not any(waiver.names(check=check.name) for check in run.checks):
        return False
    ops = {op for op in run.catalogue.names if waiver.names(op=op)}
    prefixes = [glob.partition("/")[0] for glob in waiver.case]  # An id starts with its op.
    ops = {op for op in ops if any(fnmatchcase(op, prefix) for prefix in prefixes)} or ops
    ops = {op for op in ops if any(target.kernel(op) for target in targets)} or ops
    units = [unit for unit in run.units if unit.op in ops]
    if run.settings.dtypes and ops:
        infixes = [part for glob in waiver.case for part in glob.split("/")[2:3] if part in DTYPES]
        units = [u for u in units if waiver.names(dtype=u.dtype) and u.dtype in (infixes or DTYPES)]
    return ops <= {unit.op for unit in units}
