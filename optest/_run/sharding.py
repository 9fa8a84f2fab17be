"""Splitting a run between machines that share nothing: each works out the same split for itself."""

import hashlib
import re

from optest._cases.planning import plan
from optest._errors import UsageError
from optest._run.job import Job
from optest._run.record import Shard
from optest._run.runner import Unit


def parse_shard(text: str) -> Shard:
    match = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}")
    return Shard(int(match[1]), int(match[2]))


def take_shard(job: Job, shard: Shard) -> tuple[Shard, list[Unit]]:
    """The costliest unit goes to the emptiest shard, and so on down."""
    costs = {unit: _cost(job, unit) for unit in job.runner.units}
    loads, owners = [0] * min(shard.count, len(costs)), {}
    for unit in sorted(costs, key=lambda unit: (-costs[unit], unit)):
        emptiest = loads.index(min(loads))
        loads[emptiest] += costs[unit]
        owners[unit] = emptiest + 1
    split = hashlib.sha256(repr(sorted((*unit, owner) for unit, owner in owners.items())).encode())
    own = [unit for unit in costs if owners[unit] == shard.index]
    return Shard(shard.index, shard.count, split.hexdigest()[:12]), own


def _cost(job: Job, unit: Unit) -> int:
    runner = job.runner
    spec = runner.catalogue[unit.op]
    checks = sum(job.covers(t.name, unit, check) for t in runner.targets for check in ("output", "grad"))
    if not checks:
        return 1
    return checks * sum(1000 + recipe.elements for recipe in plan(spec, unit.dtype, "quick", 0))
