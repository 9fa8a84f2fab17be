"""A planned result on its way to a verdict, in the two steps of its check."""

import traceback
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from optest._cases.drawing import draw_case
from optest._cases.recipe import Recipe
from optest._checks import all_checks
from optest._checks._target import Target
from optest._errors import UsageError
from optest._oracle.oracle import Oracle
from optest._result import Result, Verdict
from optest._run.judging import outcome_of

_VERDICT_KEYS = [field.name for field in fields(Verdict)]


class LazyOracle:
    """No data is drawn for a case that no backend covers."""

    def __init__(self, recipe: Recipe, dtype: str, seed: int) -> None:
        self.recipe, self.dtype, self.seed = recipe, dtype, seed
        self._oracle: Oracle | None = None

    def get(self) -> Oracle:
        self._oracle = self._oracle or Oracle(draw_case(self.recipe, self.dtype, self.seed))
        return self._oracle

    def release(self) -> None:
        """The checks' work refers back to the oracle, so its arrays would wait for the garbage collector."""
        if self._oracle:
            self._oracle.shared.clear()


class Trial:
    def __init__(self, planned: Result, target: Target, oracle: LazyOracle) -> None:
        self.result, self.target, self.oracle = planned, target, oracle
        self.gap = target.gap(oracle.recipe.spec, planned.dtype, planned.check == "grad")
        self._rest: Callable[[], Verdict] | Verdict | None = None
        self._relaxed: list[str] | None = None

    def begin(self) -> None:
        """Work out the case and submit its calls."""
        self._rest = Verdict("unsupported", message=self.gap) if self.gap else _guarded(self._begin)

    def finish(self) -> Result:
        assert self._rest
        verdict = self._rest if isinstance(self._rest, Verdict) else _guarded(self._rest)
        self.result.relaxed = None if verdict.status == "unsupported" else self._relaxed
        return self.settle(verdict)

    def settle(self, verdict: Verdict) -> Result:
        for key in _VERDICT_KEYS:
            setattr(self.result, key, getattr(verdict, key))
        return self.result

    def _begin(self) -> Callable[[], Verdict]:
        oracle, check = self.oracle.get(), self.result.check
        self._relaxed = self.target.relaxations(oracle.case, check == "grad")
        return all_checks()[check].begin(oracle, self.target)


def _guarded(step: Callable[[], Any]) -> Any:
    try:
        return outcome_of(step)
    except UsageError:
        raise
    except Exception:
        return Verdict("error", "optest", f"a fault in optest:\n{traceback.format_exc(-4)}")
