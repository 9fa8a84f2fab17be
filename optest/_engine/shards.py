"""Splitting a run between machines that share nothing: each works out the same split for itself."""

import hashlib
import re

from optest._base.errors import UsageError
from optest._cases.plan import plan
from optest._checks import all_checks
from optest._engine.run import Run
from optest._engine.schedule import Unit
from optest._results.record import Shard


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}")
    return Shard(int(match[1]), int(match[2]))


def take_shard(run: Run, shard: Shard) -> tuple[Shard, list[Unit]]:
    """The costliest unit goes to the emptiest shard, and so on down."""
    costs = {unit: _cost(run, unit) for unit in run.units}
    loads, owners = [0] * min(shard.count, len(costs)), {}
    for unit in sorted(costs, key=lambda unit: (-costs[unit], unit)):
        emptiest = loads.index(min(loads))
        loads[emptiest] += costs[unit]
        owners[unit] = emptiest + 1
    split = hashlib.sha256(repr(sorted((*unit, owner) for unit, owner in owners.items())).encode())
    own = [unit for unit in costs if owners[unit] == shard.index]
    return Shard(shard.index, shard.count, split.hexdigest()[:12]), own


def _cost(run: Run, unit: Unit) -> int:
    roles = {check.role for check in all_checks().values() if check.is_default}
    kernels = sum(run.covers(target, unit, role) for target in run.targets for role in roles)
    if not kernels:
        return 1
    cases = plan(run.catalogue[unit.op], unit.dtype, "quick", 0)
    return kernels * sum(1000 + case.recipe.elements for case in cases)
