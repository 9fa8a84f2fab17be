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
_COSTLY_TRIALS = 6
_FARTHEST = 256  # From a length to the next that a kernel takes.


class Shrinker:
    def __init__(self, run: Run, failure: Result) -> None:
        self.run, self.best = run, failure
        self.trials: list[Result] = []  # Each is more evidence of what the failure needs.
        self.case = parse_id(run.catalogue, failure.case, run.settings.seed)
        self.space = Space(self.case.spec, self.recipe.entry, DTYPES[failure.dtype].kind)
        self.check = all_checks()[failure.check]
        variants = run.target(failure.backend).variants(failure.op, self.check.role).values()
        self.domains = [variant.domain(failure.op, self.check.role) for variant in variants]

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

        def with_length(length: int) -> dict[str, str]:
            own = length if position is None else (*whole[:position], length, *whole[position + 1 :])
            return self._parts() | {extent_key(name): spell(own)}

        while high - low > 1:
            middle = next((guess for guess in guesses if low < guess < high), (low + high) // 2)
            nearby = range(middle, min(high, middle + _FARTHEST))
            taken = next((length for length in nearby if not self._is_outside(with_length(length))), None)
            if taken is None or self._accepts(with_length(taken)):
                high = middle
            else:
                low = taken

    def _parts(self) -> dict[str, str]:
        return dict(part.split("=", 1) for part in self.recipe.label.split(",") if part)

    def _is_outside(self, parts: dict[str, str]) -> bool:
        """Whether the spec has such a call, and the kernel does not take it."""
        with suppress(Invalid):
            if all(domain.where for domain in self.domains):
                recipe = recipe_from(self.space, parts)
                return not any(one.takes(recipe.spec, recipe.shapes, recipe.attrs) for one in self.domains)
        return False

    def _accepts(self, parts: dict[str, str]) -> bool:
        most = _TRIALS.get(self.best.status, 0)
        if len(self.trials) >= (min(most, _COSTLY_TRIALS) if self.check.cases else most) or self._is_outside(
            parts
        ):
            return False
        with suppress(Invalid):
            case = GeneratedCase(recipe_from(self.space, parts), self.case.dtype, self.case.seed)
            if not self.check.applies(case):
                return False  # Its rerun command would check nothing.
            if case.recipe.is_beyond_spec and not self.recipe.is_beyond_spec:
                return False  # An attr that followed an extent has been left behind.
            trial = self.run.again(self.best, case)
            self.trials.append(trial)
            if self.is_alike(trial) and (self.best.is_of_decoy or not trial.is_of_decoy):
                self.best, self.case = trial, case
                return True
        return False
