"""Sharpening a finding with further cases: a small example, and a tighter rule."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from optest._base.dtypes import widen
from optest._base.result import Result
from optest._cases.case import Case
from optest._cases.generated import DECOY_DATA, OWN_DATA
from optest._engine.run import Run
from optest._engine.shrinker import Shrinker
from optest._results.findings import Finding
from optest._results.waivers import PAST_MAX_BUDGET

_MOST_PRINTED = 48  # Input elements of a case that still fits on a screen.


def diagnosed(run: Run, finding: Finding, results: Iterable[Result]) -> Finding:
    if finding.example.status not in ("fail", "crash"):
        return finding
    shrinker = Shrinker(run, finding.example)
    example = shrinker.shrink()
    group = example.backend, example.op, example.check, "pass"
    passed = [r for r in results if (r.backend, r.op, r.check, r.status) == group]
    trials = [t for t in shrinker.trials if t.status == "pass" or shrinker.is_alike(t)]
    note = (finding.example.message or "").rpartition("\n")[2]
    if note.startswith(PAST_MAX_BUDGET) and note not in (example.message or ""):
        example = replace(example, message=f"{example.message}\nin other cases: {note}")
    operands = list(_operands(shrinker.case.load(DECOY_DATA if example.is_of_decoy else OWN_DATA)))
    return replace(finding, chosen=example, operands=operands)


def _operands(case: Case) -> Iterator[str]:
    fits = sum(array.size for array in case.arrays.values()) <= _MOST_PRINTED
    for label, array in case.arrays.items():
        head = f"{label:<6} {array.dtype}{list(array.shape)}"
        if lengths := getattr(case.inputs.get(label), "lengths", None):
            head += f" in lengths {list(lengths)[:12]}"
        if fits and array.size:
            style: Any = {"float_kind": "{:.6g}".format}
            data = np.array2string(widen(array), 100, separator=", ", formatter=style, prefix=f"{head} = ")
            yield from filter(str.strip, f"{head} = {data}".splitlines())
        else:
            yield head
    if case.attrs:
        yield "attrs  " + shlex.join(f"{name}={value}".replace(" ", "") for name, value in case.attrs.items())
