"""A case drawn from a recipe, a dtype and a seed."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from optest._base.dtypes import DIFFERENTIABLE, as_dtype, is_float, is_storage, limits_of, widen
from optest._base.errors import SpecFault, unknown
from optest._base.layouts import OWN, applies, broadcast_axis, with_strides
from optest._base.operands import Ragged, arrays_of, map_arrays, map_operands, with_arrays
from optest._base.parts import by_part
from optest._cases import values
from optest._cases.case import Case, dtype_extras, generator
from optest._cases.outlines import Shape, outline
from optest._cases.recipe import PLAIN_INDICES, PLAIN_VALUES, Recipe
from optest._spec.consistency import tensors_of
from optest._spec.expressions import evaluate
from optest._spec.model import LIKE, Count, Like, Tensor

OWN_DATA, DECOY_DATA = "inputs", "decoy"  # The purposes of a draw.


class GeneratedCase:
    def __init__(self, recipe: Recipe, dtype: str, seed: int, is_experiment: bool = False) -> None:
        self.recipe, self.dtype, self.seed, self.is_experiment = recipe, dtype, seed, is_experiment
        self.spec, self.id, self.properties = recipe.spec, recipe.id(dtype), recipe.properties
        self.has_gradient = dtype in DIFFERENTIABLE and _has_gradient(recipe)

    def load(self, purpose: str = OWN_DATA) -> Case:
        """Another `purpose` gives other values in the same shapes and lengths."""
        recipe = self.recipe
        with np.errstate(all="ignore"):
            draw = _Draw(recipe, self.dtype, self.seed, generator(self.seed, self.id, purpose))
            inputs = draw.inputs()
        return Case(
            *(self.spec, self.id, self.dtype, self.seed, inputs, dict(recipe.attrs)),
            extents=recipe.all_extents,
            layouts=recipe.layouts,
            values=recipe.values,
            is_zero_mean=recipe.values == PLAIN_VALUES and draw.is_free,
            recipe=recipe,
            properties=self.properties,
            has_gradient=self.has_gradient,
            is_experiment=self.is_experiment,
        )


def _has_gradient(recipe: Recipe) -> bool:
    spec = recipe.spec
    has_input = any(name in recipe.shapes or not spec.inputs[name].optional for name in spec.grad_inputs)
    is_stored = any(isinstance(value, np.dtype) and is_storage(value) for value in recipe.attrs.values())
    return has_input and not (recipe.is_error or is_stored) and recipe.values not in values.WITHOUT_GRADIENT


def is_answered(recipe: Recipe) -> bool:
    """Whether the reference takes a call that the spec did not foresee."""
    spec = recipe.spec
    if not spec.reference:
        return False
    try:
        with np.errstate(all="ignore"):
            case = GeneratedCase(recipe, (recipe.entry.dtypes or spec.dtypes)[0], 0).load()
            spec.reference(list(map_operands(widen, case.inputs).values()), case.attrs, case.extras)
    except (SpecFault, ValueError):
        return False
    return True


def repeat_first(array: np.ndarray) -> np.ndarray:
    """The array as a broadcast view could hold it."""
    if not applies("broadcast", array.shape):
        return array
    return np.broadcast_to(array.take([0], broadcast_axis(array.shape)), array.shape).copy()


class _Draw:
    def __init__(self, recipe: Recipe, dtype: str, seed: int, rng: Generator) -> None:
        self.seed = seed
        self.recipe, self.spec, self.dtype, self.rng = recipe, recipe.spec, as_dtype(dtype), rng
        outlines = {name: outline(s, self.spec.inputs[name].is_list) for name, s in recipe.shapes.items()}
        self.scope = recipe.all_extents | recipe.attrs | dict.fromkeys(self.spec.inputs) | outlines
        self.is_free = True  # No range, literal or `make` has shaped the floating data.
        self.is_first = True

    def inputs(self) -> dict[str, Any]:
        inputs: dict[str, Any] = dict.fromkeys(self.spec.inputs)
        for name, shapes in self.recipe.shapes.items():
            tensors = tensors_of(self.recipe.entry.inputs[name])
            items = [self._operand(name, *pair) for pair in zip(tensors, shapes, strict=True)]
            inputs[name] = items if self.spec.inputs[name].is_list else items[0]
        if make := self.recipe.entry.make or (None if self.recipe.is_error else self.spec.make):
            made = self._made(make, inputs)
            self.is_free &= not any(is_float(array.dtype) for array in arrays_of(made).values())
            inputs |= made
        for name in (name for name, layout in self.recipe.layouts.items() if layout == OWN):
            arrays, tensors = (
                arrays_of({name: inputs[name]}).values(),
                tensors_of(self.recipe.entry.inputs[name]),
            )
            laid_out = map(with_strides, arrays, (tensor.strides for tensor in tensors))
            inputs |= with_arrays({name: inputs[name]}, laid_out)
        return inputs

    def _operand(self, name: str, tensor: Tensor, shape: Shape) -> Any:
        data = self._array(name, tensor, shape, self._dtype(name, tensor))
        if self.recipe.layouts.get(name) == "broadcast":
            data = repeat_first(data)
        return Ragged(data, self._lengths(name, tensor, shape)) if self.spec.inputs[name].ragged else data

    def _dtype(self, name: str, tensor: Tensor | None = None) -> np.dtype:
        tensor = tensor or next(iter(tensors_of(self.recipe.entry.inputs.get(name))), None)
        stated = (tensor and tensor.dtype) or self.spec.inputs[name].dtype
        if not stated:
            return self.dtype
        chosen = (
            LIKE + stated.like if isinstance(stated, Like) else self.recipe.input_dtypes.get(name, stated[0])
        )
        if (leader := chosen.removeprefix(LIKE)) == chosen:
            return as_dtype(chosen)
        if leader in self.spec.attrs:
            return self.dtype if self.recipe.attrs[leader] is None else self.recipe.attrs[leader]
        return self.dtype if leader == name else self._dtype(leader)

    def _array(self, name: str, tensor: Tensor, shape: Shape, dtype: np.dtype) -> np.ndarray:
        declared, rng, kind = self.spec.inputs[name], self.rng, self.recipe.values
        if 0 in shape:
            return np.empty(shape, dtype)
        if tensor.value is not None:
            self.is_free &= not is_float(dtype)
            literal = np.array(tensor.value).astype(dtype)
            fits = literal.size == math.prod(shape)
            return literal.reshape(shape) if fits else np.broadcast_to(literal, shape).copy()
        ends = evaluate(tensor.range or declared.range, self.scope)
        if not is_float(dtype):
            is_index = isinstance(tensor.dtype or declared.dtype, list)
            return self._whole(shape, dtype, ends, is_index)
        data = values.draw_floats(rng, kind, shape, dtype)
        if ends:
            self.is_free = False
            is_uniform = kind == PLAIN_VALUES and math.isfinite(ends[1] - ends[0])
            data = by_part(lambda _: rng.uniform(ends[0], ends[1], shape), data) if is_uniform else data
            data = values.into_range(rng, data, dtype, *ends)
        elif declared.special:
            chosen = tensors_of(self.recipe.entry.inputs.get(self.recipe.planted_in))
            is_chosen = name == self.recipe.planted_in and tensor is chosen[-1] if chosen else self.is_first
            data = values.add_non_finite(rng, kind, data, dtype, is_chosen, self.spec.elementwise)
            self.is_first = False
        return values.rounded(data, dtype)

    def _whole(self, shape: Shape, dtype: np.dtype, ends: Any, is_index: bool) -> np.ndarray:
        data = values.draw_whole(self.rng, self.recipe.values, shape, dtype)
        if not ends or dtype.kind == "b":
            return data
        least, greatest = limits_of(dtype)
        low, high = math.ceil(max(ends[0], least)), math.ceil(min(ends[1], greatest + 1, 2**63))
        if low >= high:
            raise SpecFault(f"{self.recipe.entry.place}: no {dtype} lies in the range {list(ends)}")
        fresh = values.INDEX_CLASSES[self.recipe.indices or PLAIN_INDICES](self.rng, shape, low, high)
        is_open = high - low > 1000 or self.recipe.values != PLAIN_VALUES
        keep = (low <= widen(data)) & (widen(data) < high) & (is_open and not is_index)
        return np.where(keep, data, np.asarray(fresh).astype(dtype))

    def _lengths(self, name: str, tensor: Tensor, shape: Shape) -> Any:
        if isinstance(tensor.lengths, list):
            return evaluate(tensor.lengths, self.scope)
        count = int(evaluate(tensor.lengths.count, self.scope)) if isinstance(tensor.lengths, Count) else 3
        rows = shape[0] if shape else 0
        rng = generator(self.seed, self.recipe.label, f"lengths of {name}")
        return np.diff([0, *np.sort(rng.integers(0, rows + 1, count - 1)), rows]) if count else []

    def _made(self, make: Any, inputs: dict[str, Any]) -> dict[str, Any]:
        given = map_operands(widen, inputs)
        made = make([self.rng, given, dict(self.recipe.attrs)], {}, dtype_extras(self.dtype, inputs))
        if made is None:
            made = given
        if not isinstance(made, Mapping):
            raise make.fault("must return a dict of inputs by name")
        for name in made.keys() - inputs.keys():
            raise make.fault(f"returned an {unknown('input', name, inputs)}")
        return {name: self._in_own_dtype(name, operand) for name, operand in made.items()}

    def _in_own_dtype(self, name: str, operand: Any) -> Any:
        dtype = self._dtype(name)
        if isinstance(operand, list | tuple):
            operand = list(operand) if self.spec.inputs[name].is_list else np.array(operand)
        return map_arrays(lambda array: np.array(values.rounded(array, dtype), order="C"), operand)
