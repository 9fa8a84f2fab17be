"""One check of one case on one backend, with every way that it can end turned into a verdict."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from optest._errors import SpecFault
from optest._result import Decided, Verdict

Outcome = TypeVar("Outcome")


@np.errstate(all="ignore")
def outcome_of(step: Callable[..., Outcome], *arguments: Any) -> Outcome | Verdict:
    """What a step of a check returns, or the verdict that ends it early."""
    try:
        return step(*arguments)
    except Decided as decided:
        return decided.verdict
    except SpecFault as fault:
        return Verdict("error", "spec", str(fault))


def verdict_of(begin: Callable[..., Callable[[], Verdict]], *arguments: Any) -> Verdict:
    """Both steps of a check, one straight after the other."""
    return outcome_of(lambda: begin(*arguments)())
