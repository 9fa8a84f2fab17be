"""Several results files as one: shards put together, and labelled runs side by side."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from optest._base.errors import UsageError
from optest._results.findings import joined
from optest._results.problems import problems_of
from optest._results.record import Record, WaiverUse
from optest._results.storage import read_record
from optest._results.verdict import FAILED, Problem


def files_under(path: Path) -> list[Path]:
    """A folder stands for the JSON files under it."""
    return sorted(path.rglob("*.json")) if path.is_dir() else [path]


def merge(paths: Iterable[Path]) -> tuple[list[Record], list[Problem]]:
    """One record for each run, and what keeps them from being whole and sound."""
    return merge_files(checked_files({path: files_under(path) for path in paths}))


def checked_files(found: dict[Path, list[Path]]) -> list[Path]:
    """Each once, from those under each path."""
    files: dict[str, Path] = {}
    for path, own in found.items():
        if not own:
            raise UsageError(f"{path} holds no results file (.json)")
        for file in own:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def merge_files(files: list[Path]) -> tuple[list[Record], list[Problem]]:
    runs: dict[object, dict[Path, Record]] = defaultdict(dict)
    for file in files:
        part = read_record(file)
        identity = part.label, part.seed, part.effort, part.environment.get("optest"), repr(part.selection)
        runs[(part.shard.count, identity) if part.shard else file][file] = part
    records, problems = [], []
    for parts in runs.values():
        gaps = [Problem(gap, FAILED) for gap in _gaps(parts)]
        records.append(record := _joined(list(parts.values()), is_whole=not gaps))
        prefix = f"{_title(record)}: " if len(runs) > 1 else ""
        record.problems = list(dict.fromkeys([*record.problems, *(gaps or problems_of(record))]))
        problems += [Problem(prefix + text, status) for text, status in record.problems]
    _tell_apart(records, [next(iter(parts)) for parts in runs.values()])
    return records, problems


def as_one(records: list[Record], problems: list[Problem]) -> Record:
    """It holds their problems, since what each run was asked for is not true of them all."""
    if len({(record.label, record.seed, record.effort) for record in records}) > 1:
        raise UsageError("--json holds one run, but these differ in label, seed or effort, or repeat a case")
    if len(records) == 1:
        return replace(records[0], merged=True)
    backends = {name: own for r in records for name, own in r.environment.get("backends", {}).items()}
    return Record(
        seed=records[0].seed,
        effort=records[0].effort,
        complete=all(record.complete for record in records),
        partial=any(one.partial for one in records) and not any(one.was_cut_off for one in records),
        environment=records[0].environment | {"backends": backends},
        label=records[0].label,
        merged=True,
        selection={"cases": sorted({case for r in records for case in r.selection.get("cases", ())})},
        problems=problems,
        finished={"/".join(unit): 0 for record in records for unit in record.unfinished},
        findings=[finding for record in records for finding in record.findings],
        results=[result for record in records for result in record.results],
    )


def _title(record: Record) -> str:
    return record.label or ", ".join(record.backends) or "run"


def _gaps(parts: dict[Path, Record]) -> Iterator[str]:
    yield from (f"{file} is incomplete" for file, part in parts.items() if part.was_cut_off)
    shards: dict[int, Path] = {}
    for file, part in parts.items():
        if part.shard and shards.setdefault(part.shard.index, file) != file:
            twin = shards[part.shard.index]
            raise UsageError(f"{twin} and {file} are both shard {part.shard}: give each run its own --label")
    if shard := next(iter(parts.values())).shard:
        if missing := [f"{i}/{shard.count}" for i in range(1, shard.count + 1) if i not in shards]:
            yield f"missing {'shards' if len(missing) > 1 else 'shard'} {', '.join(missing)}"
        if len({part.shard.split for part in parts.values() if part.shard}) > 1:
            yield "the shards split the work differently (other specs or kernels), so cases may be missing"
        yield from _differences(parts)


def _differences(shards: dict[Path, Record]) -> Iterator[str]:
    """A fault that one shard's machine or code has may lie in the cases that another shard got."""
    (first_file, first), *others = shards.items()
    for file, other in others:
        ours, theirs = (record.environment.get("backends", {}) for record in (first, other))
        changes = [
            f"{name} has {key} {own.get(key, 'unset')} and {theirs.get(name, {}).get(key, 'unset')}"
            for name, own in ours.items()
            for key in own | theirs.get(name, {})
            if own.get(key) != theirs.get(name, {}).get(key)
        ]
        shared = [name for name in first.sources if name in other.sources]
        changes += [f"{n} has other code" for n in shared if first.sources[n].code != other.sources[n].code]
        if changes:
            yield f"{first_file} and {file} are not shards of one run: {'; '.join(changes)}"


def _joined(parts: list[Record], is_whole: bool) -> Record:
    if not parts[0].shard:
        return parts[0]
    uses: dict[tuple[str, str], WaiverUse] = {}
    for use in (use for part in parts for use in part.waivers):
        key = os.path.basename(use.place), use.reason
        total = uses.setdefault(key, replace(use, matched=0, passed=0, failing=0))
        total.matched += use.matched
        total.passed += use.passed
        total.failing += use.failing
        total.in_selection &= use.in_selection
    results = sorted((result for part in parts for result in part.results), key=lambda r: (r.op, r.dtype))
    is_partial = any(part.partial for part in parts)
    has_required = any(part.required is not None for part in parts)
    finished: dict[str, int] = {}
    for unit, is_finished in (pair for part in parts for pair in part.finished.items()):
        finished[unit] = max(is_finished, finished.get(unit, 0))
    return replace(
        parts[0],
        shard=None,
        complete=is_whole and not is_partial,
        partial=is_whole and is_partial,
        require=_union(part.require for part in parts),
        required=_union(part.required or () for part in parts) if has_required else None,
        strict_waivers=any(part.strict_waivers for part in parts),
        waivers=list(uses.values()),
        problems=_union(part.problems for part in parts),
        finished={} if is_whole and not is_partial else finished,
        findings=joined(finding for part in parts for finding in part.findings),
        results=results,
    )


def _union(lists: Iterable[Iterable[Any]]) -> list[Any]:
    return list(dict.fromkeys(item for own in lists for item in own))


def _tell_apart(records: list[Record], files: list[Path]) -> None:
    """Runs that would put two results in one place get their file's name for a label."""
    holders = defaultdict(set)
    for position, record in enumerate(records if len(records) > 1 else ()):
        for group in {result.group for result in record.results if result.status != "unsupported"}:
            holders[record.label, group].add(position)
    clashing = {position for positions in holders.values() if len(positions) > 1 for position in positions}
    is_stem_enough = len({files[position].stem for position in clashing}) == len(clashing)
    for position in clashing:
        name = files[position].stem if is_stem_enough else str(files[position].with_suffix(""))
        records[position].label = " ".join(filter(None, [records[position].label, name]))
