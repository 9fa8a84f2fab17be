"""Checks. Each module here whose name has no leading underscore defines one, as `CHECK`."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from optest._backend.messages import FORWARD, Fetch, Reply, Role
from optest._backend.target import Target
from optest._base.result import Outcome
from optest._cases.case import CaseSource
from optest._cases.domain import Domain
from optest._cases.generated import GeneratedCase
from optest._oracle.oracle import Oracle
from optest._spec.model import Spec
from optest._trace.arithmetic import Precision

Planner = Callable[[Spec, str, int, Domain], list[GeneratedCase]] | None


@dataclass(frozen=True)
class Check:
    """`ask` and `judge` may each end the check early, by raising CheckEnded."""

    name: str
    applies: Callable[[CaseSource], bool]
    ask: Callable[[Oracle, Target], Fetch]  # Submits the calls, to a backend that covers the case.
    judge: Callable[[Oracle, Reply, Precision], Outcome]  # The reply may have come from anywhere.
    role: Role = FORWARD  # Of the kernel that it is about.
    is_default: bool = True  # Otherwise it runs only when it is named.
    # cases(spec, dtype, seed, domain), if it has its own in place of the plan's. They are then costly ones.
    cases: Planner = None


@cache
def all_checks() -> dict[str, Check]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    names.sort(key=lambda name: name != "output")
    checks = [import_module(f"{__name__}.{name}").CHECK for name in names]
    return {check.name: check for check in checks}
