"""`optest.trace`: cases from the ops that a PyTorch model calls."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from optest._api.assertion import as_backend
from optest._backend.api import Backend
from optest._backend.direct import target_of
from optest._base.dtypes import DTYPES
from optest._base.errors import UsageError
from optest._base.result import FAULTS, Result
from optest._base.text import counted
from optest._cases.generated import GeneratedCase
from optest._cases.space import Invalid, Space
from optest._checks import _sampled, grad, output
from optest._engine.evaluation import evaluate
from optest._oracle.oracle import Oracle
from optest._report.terminal import describe
from optest._results.findings import find
from optest._results.problems import has_checked
from optest._results.summary import Summary
from optest._spec.catalogue import Catalogue
from optest._tools.models import files

if TYPE_CHECKING:
    from optest._tools.models.recorder import Recorded


def trace(model: Callable[..., Any], /, *inputs: Any, **keywords: Any) -> "ModelTrace":
    """Call a module, or any function of PyTorch's tensors, once, and record its ops. No values are kept."""
    if find_spec("torch") is None:
        raise UsageError("optest.trace needs PyTorch: pip install 'optest[torch]'")
    if not callable(model):
        raise UsageError(f"the model must be a module or a function, not a {type(model).__name__}")
    from optest._tools.models.recorder import recorded

    recorder = recorded(model, inputs, keywords)
    return ModelTrace(recorder.calls.values(), recorder.uncovered)


class ModelTrace:
    def __init__(self, calls: Iterable["Recorded"], uncovered: Counter[str]) -> None:
        self._calls, calls = [], list(calls)
        for call, case in zip(calls, _cases(calls, Catalogue()), strict=True):
            if case:
                self._calls.append(call)
            else:
                uncovered += call.origins
        self.uncovered: dict[str, int] = dict(uncovered.most_common())  # Calls, by op.

    def __repr__(self) -> str:
        total, ops = sum(call.origins.total() for call in self._calls), {call.op for call in self._calls}
        covered = f"{counted(total, 'call')} of {counted(len(ops), 'op')}, {len(self._calls):,} distinct"
        return f"<optest trace: {covered}; {counted(sum(self.uncovered.values()), 'call')} with no spec>"

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write specs that add the calls to the built-in ones. Returns the files that are new."""
        return files.save(self._calls, Path(folder))

    def check(self, backend: Backend | str, *, grad: bool = True) -> Summary:
        """Raise AssertionError unless the backend is right on each call that it covers, with drawn values."""
        __tracebackhide__ = True
        summary, backend = Summary(), as_backend(backend)
        results = list(self._results(backend, grad, summary))
        if failures := [result for result in results if result.status in FAULTS]:
            headline = f"{backend.name}: {len(failures):,} of {counted(len(results), 'check')} failed"
            advice = "To run a case again, save() the trace, and give optest run --specs and --case."
            raise AssertionError("\n\n".join([headline, *self._findings(results), advice]))
        if not has_checked(results):
            causes = summary.notes or ["the model called no op that has a spec"]
            raise AssertionError("\n  ".join([f"nothing was checked on {backend.name}", *causes]))
        if lacking := {one.op for one in results} - {one.op for one in results if one.was_checked}:
            warnings.warn(f"{backend.name} has no verdict for {', '.join(sorted(lacking))}", stacklevel=2)
        return summary

    def _results(self, backend: Backend, with_gradients: bool, summary: Summary) -> Iterator[Result]:
        target, catalogue = target_of(backend)
        for call, case in zip(self._calls, _cases(self._calls, catalogue), strict=True):
            if case is None:
                raise UsageError(f"the backend's own spec for {call.op} does not take {call.entry}")
            checks = _sampled.CHECKS if call.is_large and not case.spec.random else (output.CHECK, grad.CHECK)
            results = list(evaluate([oracle := Oracle(case)], [target], checks[: 1 + with_gradients]))
            summary.add(results, {f"{call.op} {tensor}": share for tensor, share in oracle.shares.items()})
            oracle.release()
            yield from results
        if large := sum(call.is_large for call in self._calls):
            summary.notes.append(f"{counted(large, 'large call')}: a sample of rows was judged")

    def _findings(self, results: list[Result]) -> Iterator[str]:
        entries = {call.entry["name"]: call.entry for call in self._calls}
        for finding in find(results):
            entry = entries[finding.example.case.split("/")[1]]
            given = entry["inputs"] | entry.get("attrs", {})
            yield describe(replace(finding, operands=[f"{key:<6} {one}" for key, one in given.items()])).plain


def _cases(calls: list["Recorded"], catalogue: Catalogue) -> Iterator[GeneratedCase | None]:
    """None for a call that its spec rules out."""
    specs = {op: catalogue.extended(op, document) for op, document in files.documents(calls).items()}
    entries = {entry.name: entry for spec in specs.values() for entry in spec.cases + spec.bench}
    for call in calls:
        entry, (dtype,) = entries[call.entry["name"]], call.entry["dtypes"]
        try:
            yield GeneratedCase(
                Space(specs[call.op], entry, DTYPES[dtype].data_kind).recipe({}, {}), dtype, 0
            )
        except Invalid:
            yield None
