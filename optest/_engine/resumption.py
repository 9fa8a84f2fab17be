"""Which of an earlier attempt's results still hold, for `--resume`."""

import inspect
from collections.abc import Iterator
from pathlib import Path

from optest._base.errors import UsageError
from optest._base.fingerprints import CODE, Fingerprint, fingerprint
from optest._base.result import Result
from optest._engine.run import ENDED_BADLY, Run
from optest._results.record import SPECS, Record
from optest._results.storage import read_record
from optest._results.waivers import unwaived
from optest._spec.spec_file import SUFFIXES


class AnotherRun(UsageError):
    """The file to resume is not this run's to change."""


def fingerprints(run: Run) -> dict[str, Fingerprint]:
    found = {target.name: fingerprint(*target.coverage.sources) for target in run.targets}
    return found | {SPECS: fingerprint(_spec_files(run), texts=(*CODE, *SUFFIXES))}


def _spec_files(run: Run) -> Iterator[Path]:
    own = run.catalogue.own
    yield from map(Path, own.sources)
    for spec in (own[op] for op in {unit.op for unit in run.units} if op in own):
        for function in filter(
            None, [spec.reference, spec.grad_reference, spec.law, spec.properties, spec.canonical, spec.make]
        ):
            if file := function.file or getattr(inspect.getmodule(function.target), "__file__", None):
                yield Path(file)


def finished_results(path: Path, record: Record) -> tuple[list[Result], list[str]]:
    """What an earlier attempt at this very run left in its file, and the backends that have changed since."""
    if not (path.exists() and path.stat().st_size):
        return [], []
    earlier = read_record(path)
    if not earlier.results:  # It may not have got as far as to know what it selects.
        return [], []
    old, new = _identity(earlier), _identity(record)
    changes = [f"{key} {old.get(key)}, not {new[key]}" for key in new if old.get(key) != new[key]]
    if changes:
        raise AnotherRun(f"cannot resume {path}: it is from a run with {'; '.join(changes)}")
    # After a bad ending, no result of the attempt can be told to be innocent of it.
    has_ended_badly = any(ENDED_BADLY in problem.text for problem in earlier.problems if problem.exit_status)
    changed = [
        name for name in record.backends if has_ended_badly or _state(earlier, name) != _state(record, name)
    ]
    kept = [r for r in earlier.results if r.backend not in changed and unwaived(r).status != "not_run"]
    return kept, changed


def _identity(record: Record) -> dict[str, object]:
    return {
        "version": record.environment.get("optest"),
        "seed": record.seed,
        "effort": record.effort,
        "label": record.label,
        "shard": record.shard and f"{record.shard} of split {record.shard.split}",
        **{key: " ".join(names) or "unset" for key, names in record.selection.items()},
    }


def _state(record: Record, backend: str) -> tuple[object, ...]:
    environment = record.environment.get("backends", {}).get(backend)
    return environment, record.sources.get(backend), record.sources.get(SPECS)
