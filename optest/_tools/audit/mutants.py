"""Running a spec's cases against each fault, until it is killed or the cases run out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from optest._backend.gradient import GRADIENT
from optest._base.dtypes import as_wide, float_of, is_float
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of
from optest._base.result import FAILURES, CheckEnded, Outcome, Result
from optest._cases.case import Case
from optest._cases.generated import GeneratedCase
from optest._cases.recipe import PLAIN_VALUES
from optest._checks import Check
from optest._engine.evaluation import Recording, evaluate
from optest._oracle.oracle import Oracle
from optest._tools.audit.calls import HostKernel, KernelAnswer, KernelCall
from optest._tools.audit.derivatives import derivative_faults
from optest._tools.audit.dtype_faults import dtype_faults
from optest._tools.audit.faults import LANES, SMALL_SCALE, Fault, faults_of, small_scale
from optest._tools.audit.probes import probes
from optest._tools.audit.sharpness import smallest_caught, telling_cases

_SMALL = 512  # Elements, up to which cases cost about the same.
_FEWEST_CHANGED = 400
_MOST_PROBED = 4  # Entries of the spec.


Ending = Literal["killed", "survived", "set_aside", "error"]


@dataclass
class Fate:
    """What became of one fault."""

    op: str
    dtype: str
    check: str
    fault: str | None  # None for an error, which stands for all of the check's faults.
    subject: str | None
    status: Ending
    case: str | None = None  # The one that killed it, or one that it passed with a wrong result.
    message: str | None = None
    smallest: float | None = None  # For a small scale: the smallest uniform error that fails.


class KernelSource(NamedTuple):
    """Where a correct kernel may come from."""

    name: str
    kernel: HostKernel
    # What follows if it fails a case. A numeric gradient can be wrong at a jump, and right elsewhere.
    if_wrong: Literal["error", "drop", "skip"]


@dataclass
class _Live:
    fault: Fault
    passed: list[Result] = field(default_factory=list)  # Of the cases where it changed the result.
    is_allowed: bool = False  # It changed elements that the reference leaves open, as it may.


class _NoVerdict(Exception):
    pass


class Audit:
    """Of one check of an op in a dtype."""

    def __init__(self, cases: Sequence[GeneratedCase], check: Check, sources: Sequence[KernelSource]) -> None:
        self.cases = sorted(cases, key=_likely_to_kill_cheaply)
        self.check, self.sources = check, list(sources)
        self.spec, self.is_derivative = cases[0].spec, check.role.derive is not None
        self.subject = self.spec.op, cases[0].dtype, check.name
        self.fates: list[Fate] = []
        self.live: list[_Live] = []
        self.examples: dict[str, Case] = {}  # The first case of each entry that a kernel answered.
        self.refusals: list[str] = []  # One for each case that none did.

    def run(self) -> list[Fate]:
        for fault in self._faults():
            self.live.append(_Live(fault))
            if fault.gap:
                self._settle(self.live[-1], "survived", message=fault.gap)
        try:
            with np.errstate(all="ignore"):
                self._run_cases()
                self._run_probes()
                self._measure()
        except (_NoVerdict, SpecFault) as error:
            return [Fate(*self.subject, None, None, "error", message=str(error))]
        for live in self.live:
            self._settle(live, "set_aside", message="it changes nothing")
        return self.fates

    def _faults(self) -> Iterator[Fault]:
        recipes = [case.recipe for case in self.cases]
        if self.is_derivative and self.check.role != GRADIENT:
            return derivative_faults(self.spec, self.check, recipes)
        generic = faults_of(self.spec, self.cases[0].dtype, self.is_derivative, recipes)
        return chain(generic, dtype_faults(self.cases, self.is_derivative))

    def _measure(self) -> None:
        fates = [fate for fate in self.fates if fate.fault == SMALL_SCALE and self.spec.reference]
        for oracle in map(Oracle, telling_cases(self.cases) if fates else ()):
            if self.is_derivative and not oracle.case.differentiable:
                continue
            call = KernelCall.of(oracle, self.check)
            if right := self._passing_answer(call):
                all_fail = partial(self._all_fail, call)
                for fate in fates:
                    fate.smallest = smallest_caught(fate.subject or "", right, all_fail, fate.smallest)
            oracle.release()

    def _passing_answer(self, call: KernelCall) -> KernelAnswer | None:
        for source in self.sources:
            with suppress(CheckEnded):
                if next(self._judged(call, [right := source.kernel(call)])).status == "pass":
                    return right
        return None

    def _all_fail(self, call: KernelCall, answers: Sequence[KernelAnswer]) -> bool:
        return all(next(self._judged(call, [answer])).status in FAILURES for answer in answers)

    def _run_cases(self) -> None:
        for oracle in map(Oracle, self.cases):
            if not self.live:
                break
            if oracle.case.differentiable or not self.is_derivative:
                self._try_case(KernelCall.of(oracle, self.check))
        if self.refusals and not self.examples:
            raise _NoVerdict(f"no correct kernel, so name one with --backend: {self.refusals[0]}")
        for live in self.live:
            if live.passed:
                message = _how_it_passed(live.passed) + self._caveat
                self._settle(live, "survived", live.passed[0].case, message)
            elif live.is_allowed:
                self._settle(live, "set_aside", message="the reference allows it")

    def _try_case(self, call: KernelCall) -> None:
        refusal = "no kernel"
        for source in list(self.sources):
            outcome = self._try_kernel(source.kernel, call)
            if outcome is None:
                assert call.case.recipe
                self.examples.setdefault(call.case.recipe.entry.name, call.case)
                return
            refusal = outcome.message or outcome.status
            if outcome.status in FAILURES:
                refusal = f"{source.name} fails {call.case.id}: {refusal}"
                if source.if_wrong == "error":
                    raise _NoVerdict(refusal)
                if source.if_wrong == "drop":
                    self.sources.remove(source)
        self.refusals.append(refusal)

    def _try_kernel(self, kernel: HostKernel, call: KernelCall) -> Outcome | Result | None:
        """The outcome on the kernel itself, if it has no answer or a wrong one: no kill would count."""
        try:
            right = kernel(call)
        except CheckEnded as ended:
            return ended.outcome
        mutants = list(self._differing(kernel, call, right))
        if not mutants:
            return None
        results = self._judged(call, [right, *(wrong for _, wrong in mutants if wrong)])
        if (control := next(results)).status in FAILURES:
            return control
        for live, wrong in mutants:
            if not wrong or (result := next(results)).status in FAILURES:
                self._settle(live, "killed", call.case.id)
            elif live.fault.may_be_convention and _is_within_open(call, wrong, right):
                live.is_allowed = True
            elif _matters(live.fault, wrong, right):
                live.passed.append(result)
        return None

    def _judged(self, call: KernelCall, answers: list[KernelAnswer]) -> Iterator[Result]:
        recordings = [Recording("mutant", answer.as_reply) for answer in answers]
        for result in evaluate([call.oracle], recordings, [self.check]):
            if result.status == "error":
                raise _NoVerdict(result.message)
            yield result

    def _run_probes(self) -> None:
        # One element may lie near zero, and then any rounding looks like a change.
        examples = [case for case in self.examples.values() if case.recipe and case.recipe.elements > 1]
        for case, advice in probes(
            (examples or list(self.examples.values()))[:_MOST_PROBED], not self.is_derivative
        ):
            for source in self.sources if self.live else ():
                try:
                    call = KernelCall.of(Oracle(case), self.check)
                    right = source.kernel(call)
                except (CheckEnded, SpecFault):
                    continue
                for live, wrong in list(self._differing(source.kernel, call, right)):
                    if _matters(live.fault, wrong, right) and not live.fault.needs_size:
                        message = f"no case shows it, but it changes the result {advice}{self._caveat}"
                        self._settle(live, "survived", message=message)
                break

    def _differing(
        self, kernel: HostKernel, call: KernelCall, right: KernelAnswer
    ) -> Iterator[tuple[_Live, KernelAnswer | None]]:
        """The answers of the mutants that differ in any bit; None for one that raises."""

        def remembering(asked: KernelCall) -> KernelAnswer:
            return right if asked is call else kernel(asked)

        for live in self.live:
            try:
                wrong = live.fault.mutant(remembering, call)
            except (CheckEnded, SpecFault) as error:
                if isinstance(error, SpecFault) or error.outcome.status in FAILURES:
                    yield live, None
                continue
            if not all(_is_same(*pair) for pair in _pairs(wrong, right)):
                yield live, wrong._replace(outputs=right.outputs)

    def _settle(
        self, live: _Live, status: Ending, case: str | None = None, message: str | None = None
    ) -> None:
        self.live = [other for other in self.live if other is not live]
        kind, subject = live.fault[:2]
        self.fates.append(Fate(*self.subject, kind, subject, status, case, message))

    @property
    def _caveat(self) -> str:
        if not self.refusals:
            return ""
        return f" ({len(self.refusals)} of the cases need --backend, and were not tried: {self.refusals[0]})"


def _likely_to_kill_cheaply(case: GeneratedCase) -> tuple[int, bool, bool]:
    recipe = case.recipe
    return max(recipe.elements, _SMALL), recipe.values != PLAIN_VALUES, recipe.elements <= LANES


def _pairs(wrong: KernelAnswer, right: KernelAnswer) -> Iterator[tuple[np.ndarray | None, np.ndarray]]:
    for changed, original in zip(wrong.draws, right.draws, strict=True):
        arrays = arrays_of(changed)
        yield from ((arrays.get(label), array) for label, array in arrays_of(original).items())


def _is_same(got: np.ndarray | None, due: np.ndarray, allowed: float = 0) -> bool:
    if got is None or (got.shape, got.dtype) != (due.shape, due.dtype):
        return False
    if got is due or (is_equal := (got == due) | ((got != got) & (due != due))).all():
        return True
    if np.iscomplexobj(due):  # Past the range, it is open which parts are infinite and which NaN.
        is_equal = is_equal | ~(np.isfinite(got) | np.isfinite(due))
    return bool(allowed and (is_equal | (np.abs(as_wide(got) - as_wide(due)) <= allowed)).all())


def _matters(fault: Fault, wrong: KernelAnswer | None, right: KernelAnswer) -> bool:
    """Whether it differs by more than rounding could explain. The spec's own budget has no say in this."""

    def rounding(due: np.ndarray) -> float:
        if not (wrong and is_float(due.dtype)):
            return 0
        largest = np.abs(as_wide(due)).max(initial=0, where=np.isfinite(due))
        least = small_scale(due.dtype) if fault.kind == SMALL_SCALE else float_of(due.dtype).unit ** 0.5
        return least / 2 * largest + wrong.noise + right.noise

    if wrong and fault.is_subtle:
        return _is_telling(wrong, right)
    return not wrong or not all(_is_same(got, due, rounding(due)) for got, due in _pairs(wrong, right))


def _is_telling(wrong: KernelAnswer, right: KernelAnswer) -> bool:
    """Whether enough distinct values change, of more than one size, to tell a bias from chance or a shift."""
    for got, due in _pairs(wrong, right):
        binades = np.unique(np.frexp(np.unique(as_wide(due[got != due]).real))[1], return_counts=True)[1]
        if binades.sum() > _FEWEST_CHANGED and binades.max() < 0.8 * binades.sum():
            return True
    return False


def _is_within_open(call: KernelCall, wrong: KernelAnswer, right: KernelAnswer) -> bool:
    got, due = arrays_of(wrong.draws[0]), arrays_of(right.draws[0])
    return bool(call.oracle.expected) and all(
        _is_same(np.where(tensor.is_open, due[label], got[label]), due[label])
        for label, tensor in arrays_of(call.oracle.expected).items()
    )


def _how_it_passed(passed: list[Result]) -> str:
    used = max(result.budget_used or 0 for result in passed)
    cases = f"it changes the result in {len(passed)} of the cases, and none fails"
    if used or any(result.status == "inconclusive" for result in passed):
        share = f" (it uses {used:.2g} of the budget at most)" if used else ""
        return f"{cases}{share}: see whether `accuracy` overstates, or the reference masks too much"
    return f"{cases}: narrow the reference's masks and AnyOf, or add to `properties` or `law`"
