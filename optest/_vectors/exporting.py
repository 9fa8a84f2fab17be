"""Writing cases to a folder."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from optest._cases.drawing import draw_case
from optest._cases.goals import EFFORTS
from optest._cases.ids import parse_id
from optest._cases.planning import plan
from optest._cases.recipe import Recipe
from optest._checks import grad, output
from optest._checks._laws import calls_wanted
from optest._dtypes import dtype_name
from optest._errors import UsageError, unknown
from optest._oracle.expected import Expected
from optest._oracle.oracle import Oracle
from optest._oracle.reference import AFTER, output_dtype
from optest._spec.catalogue import Catalogue
from optest._values import arrays_of
from optest._vectors import tensors
from optest._vectors.manifest import Drawn, Entry, Form
from optest._vectors.tensors import Tensors, flattened

Chosen = tuple[Recipe, str]  # With its dtype.


def planned(
    catalogue: Catalogue, ops: Sequence[str], dtypes: Sequence[str], effort: str, seed: int
) -> list[Chosen]:
    """The cases that a run would check, but for error cases: a file cannot show a refusal."""
    if effort not in EFFORTS:
        raise UsageError(unknown("effort", effort, EFFORTS))
    wanted = set(map(dtype_name, dtypes))
    return [
        (recipe, dtype)
        for op in catalogue.matching(ops)
        for dtype in catalogue[op].all_dtypes
        if dtype in wanted or not wanted
        for recipe in plan(catalogue[op], dtype, effort, seed)
        if output.applies(recipe, dtype)
    ]


def named(catalogue: Catalogue, ids: Sequence[str]) -> Iterator[Chosen]:
    for case_id in dict.fromkeys(ids):
        recipe, dtype = parse_id(catalogue, case_id)
        if not output.applies(recipe, dtype):
            raise UsageError(f"{case_id} is an error case, and those are not exported")
        yield recipe, dtype


def export_case(folder: Path, recipe: Recipe, dtype: str, seed: int, with_gradient: bool) -> Entry:
    oracle = Oracle(draw_case(recipe, dtype, seed))
    case, first_seed = oracle.case, oracle.case.kernel_seed
    given, gradients = flattened(case.inputs), {}
    if with_gradient and grad.applies(recipe, dtype) and case.differentiable:
        given |= flattened(grad.surface_of(oracle).cotangents, tensors.COTANGENT)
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
        dtype=dtype,
        attrs={name: _in_json(value) for name, value in case.attrs.items()},
        seeds=[first_seed + call for call in range(calls_wanted(oracle))] if first_seed else [],
        inputs=_forms(given),
        outputs=_forms(due) if case.spec.reference else _unreferenced_forms(oracle),
        gradients=gradients,
        properties=recipe.properties,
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
    if budget := oracle.budget(tensor, ()):
        *_, allowed = budget.stages()
        yield name + tensors.BUDGET, np.where(np.isfinite(tensor.values), allowed, 0.0)
    if tensor.unspecified is not None:
        yield name + tensors.UNSPECIFIED, tensor.unspecified
    for position, values in enumerate(tensor.alternatives, 1):
        yield f"{name}{tensors.ALTERNATIVE}{position}", values


def _forms(arrays: Tensors | Mapping[str, Expected]) -> dict[str, Form]:
    return {name: Form(array.dtype.name, list(array.shape)) for name, array in arrays.items()}


def _unreferenced_forms(oracle: Oracle) -> dict[str, Form]:
    case, forms = oracle.case, {}
    for name, declared in case.spec.outputs.items():
        overwritten = case.arrays.get(declared.overwrites or "")
        forms[name] = Form(
            output_dtype(case, name).name, None if overwritten is None else list(overwritten.shape)
        )
    return forms


def _in_json(value: Any) -> Any:
    is_word = isinstance(value, np.dtype) or (isinstance(value, float) and not math.isfinite(value))
    return str(value) if is_word else value
