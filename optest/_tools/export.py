"""Writing cases to a folder."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from optest._base.files import failing_as_usage
from optest._base.operands import arrays_of
from optest._cases import tensor_files as tensors
from optest._cases.generated import GeneratedCase
from optest._cases.manifest import Drawn, Entry, Form, Manifest, write_manifest
from optest._cases.tensor_files import Tensors, flattened
from optest._checks._laws import seeds_wanted
from optest._oracle.expected import Expected
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER, output_dtype, trying_spec
from optest._trace.arithmetic import FULL


def export(folder: Path, cases: Iterable[GeneratedCase], manifest: Manifest, with_gradients: bool) -> None:
    counts: Counter[str] = Counter()
    with failing_as_usage(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for case in cases:
            stem = f"{case.spec.op}-{case.dtype}"
            counts[stem] += 1
            home = folder / f"{stem}-{counts[stem]:03}"
            with trying_spec(f"\n  in the case {case.id}"):
                manifest.cases.append(_export(home, Oracle(case), with_gradients))
        write_manifest(folder, manifest)  # Last, so that verify refuses an export that did not finish.


def _export(folder: Path, oracle: Oracle, with_gradient: bool) -> Entry:
    case = oracle.case
    given, gradients = flattened(case.inputs), {}
    if with_gradient and case.has_gradient and case.differentiable and not case.spec.canonical:
        given |= flattened(objective_of(oracle).cotangents, tensors.COTANGENT)
        wanted = arrays_of({name: case.inputs[name] for name in case.differentiable})
        gradients = _forms({label + tensors.GRADIENT: array for label, array in wanted.items()})
    due = due_tensors(oracle)
    folder.mkdir()
    tensors.write_tensors(folder / tensors.INPUTS, given)
    expected = {key: a for name, tensor in due.items() for key, a in _expected(oracle, name, tensor)}
    tensors.write_tensors(folder / tensors.EXPECTED, expected)
    return Entry(
        folder=folder.name,
        id=case.id,
        op=case.spec.op,
        dtype=case.dtype,
        attrs={name: _in_json(value) for name, value in case.attrs.items()},
        seeds=list(seeds_wanted(oracle)) if case.spec.random else [],
        inputs=_forms(given),
        outputs=_forms(due) if case.spec.reference else _unreferenced_forms(oracle),
        gradients=gradients,
        properties=case.properties,
        drawn=Drawn(case.values, case.is_zero_mean, case.layouts, case.extents),
    )


def due_tensors(oracle: Oracle) -> dict[str, Any]:
    """By name in an outputs file, an Expected; or for the lengths of a ragged output, those."""
    changed = {name.removesuffix(AFTER): due for name, due in oracle.expected.items() if name.endswith(AFTER)}
    outputs = {name: due for name, due in oracle.expected.items() if not name.endswith(AFTER)}
    return flattened(outputs) | flattened(changed, tensors.CHANGED)


def _expected(oracle: Oracle, name: str, tensor: Expected | np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(tensor, np.ndarray):
        yield name, tensor
        return
    yield name, tensor.values
    if budget := oracle.budget(tensor, FULL):
        yield name + tensors.BUDGET, np.where(np.isfinite(tensor.values), budget.whole(), 0.0)
    if oracle.case.spec.canonical and not tensor.label.endswith(AFTER):  # It is one right answer of many.
        yield name + tensors.UNSPECIFIED, np.ones(tensor.shape, bool)
    elif tensor.unspecified is not None:
        yield name + tensors.UNSPECIFIED, tensor.unspecified
    for position, values in enumerate(tensor.alternatives, 1):
        yield f"{name}{tensors.ALTERNATIVE}{position}", values


def _forms(arrays: Tensors | Mapping[str, Expected]) -> dict[str, Form]:
    return {name: Form(array.dtype.name, list(array.shape)) for name, array in arrays.items()}


def _unreferenced_forms(oracle: Oracle) -> dict[str, Form]:
    case, forms = oracle.case, {}
    for name, declared in case.spec.outputs.items():
        overwritten = case.arrays.get(declared.overwrites or "")
        shape = None if overwritten is None else list(overwritten.shape)
        forms[name] = Form(output_dtype(case, name).name, shape)
    return forms


def _in_json(value: Any) -> Any:
    is_word = isinstance(value, np.dtype) or (isinstance(value, float) and not math.isfinite(value))
    return str(value) if is_word else value
