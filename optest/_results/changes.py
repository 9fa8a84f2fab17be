"""What changed between two runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from optest._base.result import FAULTS, Result
from optest._results.record import Record, by_column
from optest._results.waivers import unwaived

# Accuracy is worse when an error has doubled and is no longer a small part of its budget.
_GROWTH, _NOTABLE = 2.0, 0.25
_FAR_WORSE = 10  # For an error that was past its budget already.

Group = tuple[str, str, str]  # Column, op and check.


Changes = dict[str, dict[Group, list[str]]]  # By kind and group, a line for each case or dtype that changed.

REGRESSIONS = ("New failures", "Worse failures", "Lost coverage", "Worse accuracy")
NOW_WAIVED = "Passes that now fail and are waived"
_KINDS = (*REGRESSIONS, NOW_WAIVED, "Newly waived", "Fixes", "New coverage")


def compare(old: Sequence[Record], new: Sequence[Record]) -> Changes:
    # A label such as a date or a commit tells the sides apart, and nothing within either.
    is_labelled = any(len({record.label for record in side}) > 1 for side in (old, new))
    before, after = _indexed(old, is_labelled), _indexed(new, is_labelled)
    changes: Changes = {kind: defaultdict(list) for kind in _KINDS}
    for group in sorted(before.keys() | after.keys()):
        earlier, later = before.get(group, {}), after.get(group, {})
        for case in earlier | later:
            for kind, line in _case_changes(case, earlier.get(case), later.get(case)):
                changes[kind][group].append(line)
        for line in _accuracy_changes(earlier, later):
            changes["Worse accuracy"][group].append(line)
    return {kind: groups for kind, groups in changes.items() if groups}


def _indexed(records: Sequence[Record], is_labelled: bool) -> dict[Group, dict[str, Result]]:
    index: dict[Group, dict[str, Result]] = defaultdict(dict)
    for title, results in by_column(records).items():
        for result in results:
            index[title if is_labelled else result.backend, result.op, result.check][result.case] = result
    return index


def _case_changes(case: str, old: Result | None, new: Result | None) -> Iterator[tuple[str, str]]:
    was, now = (result.status if result else "absent" for result in (old, new))
    if new and now in FAULTS and was not in FAULTS:
        rerun = f"\n  {new.repro}" if new.repro else ""
        yield "New failures", f"{case}: {was}, now {now}: {new.headline}{rerun}"
    elif old and old.was_checked and not (new and (new.was_checked or now == "error")):
        yield "Lost coverage", f"{case}: {was}, now {now}" + (f": {new.message}" if new else "")
    elif old and new and (how := _how_worse(unwaived(old), unwaived(new))):
        yield "Worse failures", f"{case}: {how}"
    elif new and now == "waived" and was == "pass":
        yield NOW_WAIVED, f"{case}: pass, now waived: {new.reason}"
    elif (
        new and now == "waived" and (was in FAULTS or (new.waived_status and not (old and old.waived_status)))
    ):
        yield "Newly waived", f"{case}: {was}, now waived: {new.reason}"
    elif now == "pass" and old and (was in FAULTS or old.waived_status):
        yield "Fixes", f"{case}: {was}, now pass"
    elif now == "pass" != was:
        yield "New coverage", f"{case}: {was}, now pass"


def _how_worse(old: Result, new: Result) -> str | None:
    """Of a case that fails on both sides, whether or not it is waived."""
    if old.status not in FAULTS or new.status not in FAULTS:
        return None
    if old.status != new.status:
        is_milder = new.status == "fail" or old.status == "error"
        return None if is_milder else f"{old.status}, now {new.status}: {new.headline}"
    before: dict[tuple[str | None, str | None], float] = defaultdict(float)
    for fault in old.by_fault():
        before[fault.tensor, fault.symptom] = max(before[fault.tensor, fault.symptom], fault.outcome.size)
    for fault in new.by_fault() if new.status == "fail" else ():
        if (kind := (fault.tensor, fault.symptom)) not in before:
            return f"{old.symptom}, now {fault.symptom}: {fault.headline}"
        if fault.outcome.size > _FAR_WORSE * before[kind]:
            return f"{before[kind]:.3g} times the budget, now {fault.headline}"
    return None


def _accuracy_changes(earlier: dict[str, Result], later: dict[str, Result]) -> Iterator[str]:
    """Each dtype's largest share of budget, over the cases that pass in both: one case's share is noisy."""
    peaks: dict[str, tuple[float, float, str]] = {}
    for case, new in later.items():
        if (old := earlier.get(case)) and old.status == new.status == "pass":
            before, after, worst = peaks.get(new.dtype, (0.0, 0.0, case))
            used = new.budget_used or 0
            worst = case if used > after else worst
            peaks[new.dtype] = max(before, old.budget_used or 0), max(after, used), worst
    for dtype, (before, after, worst) in peaks.items():
        if after >= _NOTABLE and after >= _GROWTH * before:
            yield f"{dtype} used {before:.0%} of its budget, now {after:.0%}, in {worst}"
