"""Making a failing case as small and plain as it can be while it still fails in the same way."""

from collections.abc import Iterator
from contextlib import suppress

from optest._base.dtypes import DTYPES
from optest._base.result import Result
from optest._cases.generated import GeneratedCase
from optest._cases.ids import parse_id, recipe_from
from optest._cases.recipe import Recipe, extent_key, spell
from optest._cases.space import Invalid, Space
from optest._checks import all_checks
from optest._engine.run import Run
from optest._spec.model import LEADING

_TRIALS = {"fail": 60, "crash": 12}  # A crash costs a process, and a time-out is not worth repeating.


class Shrinker:
    def __init__(self, run: Run, failure: Result) -> None:
        self.run, self.best = run, failure
        self.trials: list[Result] = []  # Each is more evidence of what the failure needs.
        self.case = parse_id(run.catalogue, failure.case, run.settings.seed)
        self.space = Space(self.case.spec, self.recipe.entry, DTYPES[failure.dtype].kind)

    @property
    def recipe(self) -> Recipe:
        return self.case.recipe

    def shrink(self) -> Result:
        extents = {extent_key(name) for name in self.recipe.extents}
        for key in [key for key in self._parts() if key not in extents]:
            self._accepts({other: text for other, text in self._parts().items() if other != key})
        for shape in self._simpler_leads():
            if self._accepts(self._parts() | {extent_key(LEADING): spell(shape)}):
                break
        for name in sorted(self.recipe.extents, key=lambda name: name == LEADING):
            for position in range(len(self.recipe.extents[name])) if name == LEADING else [None]:
                self._shorten(name, position)
        return self.best

    def is_alike(self, trial: Result) -> bool:
        return (trial.status, trial.symptom) == (self.best.status, self.best.symptom)

    def _simpler_leads(self) -> Iterator[tuple[int, ...]]:
        lead = self.recipe.extents.get(LEADING, ())
        return (tuple(sorted(lead)[len(lead) - rank :]) for rank in range(len(lead)))

    def _shorten(self, name: str, position: int | None) -> None:
        """Bisect for the shortest length that fails."""
        whole = self.recipe.extents[name]
        low, high = 0, whole if position is None else whole[position]
        guesses = iter([1, 2, high - 1])
        while high - low > 1:
            middle = next((guess for guess in guesses if low < guess < high), (low + high) // 2)
            length = middle if position is None else (*whole[:position], middle, *whole[position + 1 :])
            if self._accepts(self._parts() | {extent_key(name): spell(length)}):
                high = middle
            else:
                low = middle

    def _parts(self) -> dict[str, str]:
        return dict(part.split("=", 1) for part in self.recipe.label.split(",") if part)

    def _accepts(self, parts: dict[str, str]) -> bool:
        if len(self.trials) >= _TRIALS.get(self.best.status, 0):
            return False
        with suppress(Invalid):
            case = GeneratedCase(recipe_from(self.space, parts), self.case.dtype, self.case.seed)
            if not all_checks()[self.best.check].applies(case):
                return False  # Its rerun command would check nothing.
            trial = self.run.again(self.best, case)
            self.trials.append(trial)
            if self.is_alike(trial) and (self.best.is_of_decoy or not trial.is_of_decoy):
                self.best, self.case = trial, case
                return True
        return False
