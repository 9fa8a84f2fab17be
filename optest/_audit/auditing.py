"""Running a spec's cases against each fault, until it is killed or the cases run out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from optest._audit.faults import LANES, Fault, faults_of, small_scale
from optest._audit.probes import probes
from optest._audit.question import Answer, Kernel, Question
from optest._cases.case import Case
from optest._cases.drawing import draw_case
from optest._cases.recipe import PLAIN_VALUES, Recipe
from optest._dtypes import is_float
from optest._errors import SpecFault
from optest._oracle.oracle import Oracle
from optest._result import FAILURES, Decided, Verdict
from optest._values import arrays_of

_SMALL = 512  # Elements, up to which cases cost about the same.
_MOST_PROBED = 4  # Entries of the spec.


@dataclass
class Outcome:
    op: str
    dtype: str
    check: str
    fault: str | None  # None for an error, which stands for all of the check's faults.
    subject: str | None
    status: Literal["killed", "survived", "set_aside", "error"]
    case: str | None = None  # The one that killed it, or one that it passed with a wrong result.
    message: str | None = None


class Source(NamedTuple):
    """Where a correct kernel may come from."""

    name: str
    kernel: Kernel
    # What follows if it fails a case. A numeric gradient can be wrong at a jump, and right elsewhere.
    if_wrong: Literal["error", "drop", "skip"]


@dataclass
class _Live:
    fault: Fault
    passed: list[tuple[str, Verdict]] = field(default_factory=list)  # Cases where it changed the result.
    is_allowed: bool = False  # It changed elements that the reference leaves open, as it may.


class _NoVerdict(Exception):
    pass


class Audit:
    """Of one check of an op in a dtype."""

    def __init__(
        self, recipes: Sequence[Recipe], dtype: str, check: str, seed: int, sources: Sequence[Source]
    ) -> None:
        self.recipes, self.spec = sorted(recipes, key=_likely_to_kill_cheaply), recipes[0].spec
        self.dtype, self.check, self.seed, self.sources = dtype, check, seed, list(sources)
        self.outcomes: list[Outcome] = []
        self.live: list[_Live] = []
        self.examples: dict[str, Case] = {}  # The first case of each entry that a kernel answered.
        self.refusals: list[str] = []  # One for each case that none did.

    def run(self) -> list[Outcome]:
        for fault in faults_of(self.spec, self.check, self.recipes):
            self.live.append(_Live(fault))
            if fault.gap:
                self._settle(self.live[-1], "survived", message=fault.gap)
        try:
            with np.errstate(all="ignore"):
                self._run_cases()
                self._run_probes()
        except (_NoVerdict, SpecFault) as error:
            return [Outcome(self.spec.op, self.dtype, self.check, None, None, "error", message=str(error))]
        for live in self.live:
            self._settle(live, "set_aside", message="it changes nothing")
        return self.outcomes

    def _run_cases(self) -> None:
        for recipe in self.recipes:
            if not self.live:
                break
            case = draw_case(recipe, self.dtype, self.seed)
            if self.check != "grad" or case.differentiable:
                self._try_case(Question.of(Oracle(case), self.check))
        if self.refusals and not self.examples:
            raise _NoVerdict(f"no correct kernel, so name one with --backend: {self.refusals[0]}")
        for live in self.live:
            if live.passed:
                self._settle(live, "survived", live.passed[0][0], _how_it_passed(live.passed) + self._caveat)
            elif live.is_allowed:
                self._settle(live, "set_aside", message="the reference allows it")

    def _try_case(self, question: Question) -> None:
        refusal = "no kernel"
        for source in list(self.sources):
            verdict = self._try_kernel(source.kernel, question)
            if verdict is None:
                assert question.case.recipe
                self.examples.setdefault(question.case.recipe.entry.name, question.case)
                return
            refusal = verdict.message or verdict.status
            if verdict.status in FAILURES:
                refusal = f"{source.name} fails {question.case.id}: {refusal}"
                if source.if_wrong == "error":
                    raise _NoVerdict(refusal)
                if source.if_wrong == "drop":
                    self.sources.remove(source)
        self.refusals.append(refusal)

    def _try_kernel(self, kernel: Kernel, question: Question) -> Verdict | None:
        """The verdict on the kernel itself, if it has no answer or a wrong one: no kill would count."""
        try:
            right = kernel(question)
        except Decided as decided:
            return decided.verdict
        mutants = list(self._differing(kernel, question, right))
        if mutants and (control := question.verdict(right)).status in FAILURES:
            return control
        for live, wrong in mutants:
            verdict = question.verdict(wrong) if wrong else Verdict("fail")
            if verdict.status in FAILURES:
                self._settle(live, "killed", question.case.id)
            elif wrong and live.fault.may_be_convention and _is_within_open(question, wrong, right):
                live.is_allowed = True
            elif _matters(wrong, right):
                live.passed.append((question.case.id, verdict))
        return None

    def _run_probes(self) -> None:
        for case, advice in probes(list(self.examples.values())[:_MOST_PROBED], self.check != "grad"):
            for source in self.sources if self.live else ():
                try:
                    question = Question.of(Oracle(case), self.check)
                    right = source.kernel(question)
                except (Decided, SpecFault):
                    continue
                for live, wrong in list(self._differing(source.kernel, question, right)):
                    if _matters(wrong, right):
                        message = f"no case shows it, but it changes the result {advice}{self._caveat}"
                        self._settle(live, "survived", message=message)
                break

    def _differing(
        self, kernel: Kernel, question: Question, right: Answer
    ) -> Iterator[tuple[_Live, Answer | None]]:
        """The answers of the mutants that differ in any bit; None for one that raises."""

        def remembering(asked: Question) -> Answer:
            return right if asked is question else kernel(asked)

        for live in self.live:
            try:
                wrong = live.fault.mutant(remembering, question)
            except (Decided, SpecFault) as error:
                if isinstance(error, SpecFault) or error.verdict.status in FAILURES:
                    yield live, None
                continue
            if not all(_is_same(*pair) for pair in _pairs(wrong, right)):
                yield live, wrong._replace(outputs=right.outputs)

    def _settle(
        self,
        live: _Live,
        status: Literal["killed", "survived", "set_aside"],
        case: str | None = None,
        message: str | None = None,
    ) -> None:
        self.live = [other for other in self.live if other is not live]
        kind, subject = live.fault[:2]
        self.outcomes.append(
            Outcome(self.spec.op, self.dtype, self.check, kind, subject, status, case, message)
        )

    @property
    def _caveat(self) -> str:
        if not self.refusals:
            return ""
        return f" ({len(self.refusals)} of the cases need --backend, and were not tried: {self.refusals[0]})"


def _likely_to_kill_cheaply(recipe: Recipe) -> tuple[int, bool, bool]:
    return max(recipe.elements, _SMALL), recipe.values != PLAIN_VALUES, recipe.elements <= LANES


def _pairs(wrong: Answer, right: Answer) -> Iterator[tuple[np.ndarray | None, np.ndarray]]:
    for changed, original in zip(wrong.draws, right.draws, strict=True):
        arrays = arrays_of(changed)
        yield from ((arrays.get(label), array) for label, array in arrays_of(original).items())


def _is_same(got: np.ndarray | None, due: np.ndarray, allowed: float = 0) -> bool:
    if got is None or (got.shape, got.dtype) != (due.shape, due.dtype):
        return False
    if got is due or (is_equal := (got == due) | ((got != got) & (due != due))).all():
        return True
    return bool(allowed and (is_equal | (np.abs(got.astype(float) - due.astype(float)) <= allowed)).all())


def _matters(wrong: Answer | None, right: Answer) -> bool:
    """Whether it differs by more than rounding could explain. The spec's own budget has no say in this."""

    def rounding(due: np.ndarray) -> float:
        if not (wrong and is_float(due.dtype)):
            return 0
        largest = np.abs(due.astype(float)).max(initial=0, where=np.isfinite(due))
        return small_scale(due.dtype) / 2 * largest + wrong.noise + right.noise

    return not wrong or not all(_is_same(got, due, rounding(due)) for got, due in _pairs(wrong, right))


def _is_within_open(question: Question, wrong: Answer, right: Answer) -> bool:
    got, due = arrays_of(wrong.draws[0]), arrays_of(right.draws[0])
    return bool(question.oracle.expected) and all(
        _is_same(np.where(tensor.is_open, due[label], got[label]), due[label])
        for label, tensor in arrays_of(question.oracle.expected).items()
    )


def _how_it_passed(passed: list[tuple[str, Verdict]]) -> str:
    used = max(verdict.budget_used or 0 for _, verdict in passed)
    cases = f"it changes the result in {len(passed)} of the cases, and none fails"
    if used or any(verdict.status == "inconclusive" for _, verdict in passed):
        share = f" (it uses {used:.2g} of the budget at most)" * bool(used)
        return f"{cases}{share}: see whether `accuracy` overstates, or the reference masks too much"
    return f"{cases}: narrow the reference's masks and AnyOf, or add to `properties` or `law`"
