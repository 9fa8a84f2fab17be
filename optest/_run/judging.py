"""One check of one case on one backend, with every way that it can end turned into a verdict."""

from collections.abc import Callable
from typing import Any

import numpy as np

from optest._checks._target import Target
from optest._errors import SpecFault
from optest._oracle.oracle import Oracle
from optest._result import Decided, Verdict


def verdict_of(check: Callable[..., Verdict], oracle: Oracle, target: Target, **options: Any) -> Verdict:
    try:
        with np.errstate(all="ignore"):
            return check(oracle, target, **options)
    except Decided as decided:
        return decided.verdict
    except SpecFault as fault:
        return Verdict("error", "spec", str(fault))
