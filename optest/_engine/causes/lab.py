"""Running experiments for one kind of failure, each once, and within a limit of time."""

from collections.abc import Sequence
from time import monotonic

from optest._base.result import FAILURES, FORWARD_SYMPTOM, Result
from optest._cases.generated import GeneratedCase, is_answered
from optest._checks import all_checks
from optest._engine.causes.points import Point
from optest._engine.causes.rules import Rule
from optest._engine.run import Run
from optest._results.findings import symptom_of

_SECONDS, _MOST_SECONDS = 10, 30  # The second is for kernels that compile or crash, and so get few cases in.
_FEWEST_CASES, _FEWEST_IF_COSTLY = 80, 6
_SMALL, _AFFORDABLE = 1 << 12, 1 << 16  # Elements.
_NEAR, GROSS = 0.6, 4  # Shares of the budget: of a pass that may be luck, and of a failure that is not.


class OutOfTime(Exception):
    pass


class Lab:
    def __init__(
        self, run: Run, failure: Result, start: Point, known: Sequence[Rule], deadline: float
    ) -> None:
        """What a `known` rule covers is another fault's, and so no evidence of this one."""
        self.run, self.failure, self.known = run, failure, known
        self.check, self.started = all_checks()[failure.check], monotonic()
        self.deadline = min(deadline, self.started + _MOST_SECONDS)
        self.most_elements = max(_AFFORDABLE, 5 * start.recipe.elements)
        self.is_chancy = False  # It takes several draws of data to see the fault.
        self.examples: list[tuple[Point, Result]] = []  # The failures at the run's own seed.
        self.faults: dict[tuple[str, str], Result] = {}
        self._verdicts: dict[tuple[tuple[str, str], int], bool | None] = {}
        self._shares: dict[tuple[tuple[str, str], int], float] = {}

    @property
    def is_costly(self) -> bool:
        """A crash costs a process."""
        return self.failure.status == "crash" or self.check.cases is not None

    def fails(self, point: Point | None, carefully: bool = False) -> bool | None:
        """On any of a few draws. None if the case cannot be run, or ends in another way."""
        if point is None or (first := self.draw(point, 0)) is None:
            return None
        draws = (2 if point.recipe.elements <= _SMALL else 1) * (4 if self.is_chancy else 1)
        if carefully or self._shares.get((point.key, 0), 0) > _NEAR:
            draws = min(4 * draws, 24)
        return first or any(self.draw(point, index) for index in range(1, 1 if self.check.cases else draws))

    def passes(self, point: Point | None, carefully: bool = False) -> bool:
        return self.fails(point, carefully) is False

    def always_fails(self, point: Point | None, draws: int = 2) -> bool:
        return bool(point and all(self.draw(point, index) for index in range(1 if self.is_costly else draws)))

    def mostly_fails(self, point: Point | None) -> bool:
        if point is None or self.always_fails(point, 3):
            return point is not None
        return not self.is_costly and sum(bool(self.draw(point, index)) for index in range(8)) >= 4

    def is_faint(self, point: Point) -> bool:
        """Whether it fails only by a little, and only on some draws."""
        if self.is_costly:
            return False
        shares = [self._shares[point.key, index] for index in range(4) if self.draw(point, index)]
        return len(shares) < 4 and max(shares, default=0) < 2 * GROSS

    def is_gross(self, point: Point | None) -> bool:
        """Whether it fails by so much that a small change will not make it pass by chance."""
        least = min(GROSS, self.failure.outcome.size / 2)
        return bool(point and self.always_fails(point) and self._shares[point.key, 0] >= least)

    def draw(self, point: Point, index: int) -> bool | None:
        if (key := (point.key, index)) not in self._verdicts:
            case = GeneratedCase(
                point.recipe, point.dtype, self.run.settings.seed + index, is_experiment=True
            )
            if not self._may_run(point, case):
                return None
            self._mind_the_time()
            self._verdicts[key] = self._verdict(point, self.run.again(self.failure, case), index)
        return self._verdicts[key]

    def _may_run(self, point: Point, case: GeneratedCase) -> bool:
        return (
            point.recipe.elements <= self.most_elements
            and self.check.applies(case)
            and not any(rule.holds(point) for rule in self.known)
            and (not point.recipe.is_beyond_spec or is_answered(point.recipe))
        )

    def _verdict(self, point: Point, result: Result, index: int) -> bool | None:
        self._shares[point.key, index] = result.outcome.size
        faults = result.by_fault() if result.status in FAILURES else []
        for fault in faults:
            if symptom_of(fault) == symptom_of(self.failure):
                self.faults.setdefault(point.key, fault)
                self.examples += [(point, fault)] if index == 0 else []
                return True
        # A gradient's check on its own also reports a wrong output, which is not what is asked here.
        is_forward_only = faults and all((one.symptom or "").startswith(FORWARD_SYMPTOM) for one in faults)
        return False if result.status == "pass" or is_forward_only else None

    def _mind_the_time(self) -> None:
        has_had_enough = len(self._verdicts) >= (_FEWEST_IF_COSTLY if self.check.cases else _FEWEST_CASES)
        now = monotonic()
        if now > self.deadline or (has_had_enough and now > self.started + _SECONDS):
            raise OutOfTime
