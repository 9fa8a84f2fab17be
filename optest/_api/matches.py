"""`optest.assert_matches`: every check on a kernel, from its reference and one example call."""

import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optest._base.errors import UsageError
from optest._base.result import FAULTS
from optest._checks import output
from optest._results.problems import has_checked, little_accepted
from optest._results.summary import Summary
from optest._tools.calls.example import Example
from optest._tools.calls.report import report
from optest._tools.calls.subject import Subject
from optest._tools.calls.trial import Trial

_NO_DERIVATIVE = "no argument needs a gradient, or the kernel has none"


def assert_matches(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    args: Any,
    kwargs: Mapping[str, Any] | None = None,
    *,
    shapes: Any = None,
    where: str | None = None,
    effort: str = "standard",
    max_time: float | None = None,
    checks: str | Sequence[str] | None = None,
    **options: Any,
) -> Summary:
    """Raise AssertionError unless the kernel's outputs and gradients are the reference's, but for rounding.

    `args` is one example call, in PyTorch, JAX or NumPy. `shapes` names each argument's extents, as in
    `["... n", "n"]`, so that they vary too, within `where`. `checks` chooses among "output", "grad",
    "jvp" and "grad2", in place of the first two. `options` are a backend's.
    """
    __tracebackhide__ = True
    caller = sys._getframe(1)
    try:
        example = Example(kernel, reference, args, kwargs)
        with example.library.settings_kept():
            trial = Trial(Subject(example, shapes, where, options), effort, max_time, checks)
            has_failed = [result for result in trial if result.status in FAULTS]
            message = report(trial, {**caller.f_globals, **caller.f_locals}) if has_failed else _gap(trial)
    except UsageError as error:
        raise UsageError(str(error)) from None  # Without our frames.
    if message:
        raise AssertionError(message)
    trial.summary.notes[:0] = trial.subject.notes
    for note in _cautions(trial):
        warnings.warn(note, stacklevel=2)
    return trial.summary


def _gap(trial: Trial) -> str | None:
    """Why there is no verdict, if there is none."""
    for check in trial.run.checks:
        results = [result for result in trial.results if result.check == check.name]
        if (results or trial.named) and not has_checked(results):
            causes = dict.fromkeys(f"{result.status}: {result.headline}" for result in results)
            what = "nothing" if check is output.CHECK else f"no {check.role.name}"
            return "\n  ".join([f"{what} was checked for {trial.spec.op}", *(causes or [_NO_DERIVATIVE])])
    return None


def _cautions(trial: Trial) -> list[str]:
    """Gaps that the caller may not expect."""
    cautions = [note for note in trial.subject.notes if "checked" in note]
    if unrun := trial.summary.counts["not_run"]:
        cautions.append(f"the run is partial: {unrun:,} of {len(trial.results):,} checks were not run")
    others = set(trial.subject.stated.dtypes) - {one.array.dtype.name for one in trial.subject.inputs}
    if others and trial.subject.options.get("dtypes"):
        cautions.append(f"only the example's dtypes are checked: make a call for {', '.join(sorted(others))}")
    return cautions + [problem.text for problem in little_accepted(trial.results)]
