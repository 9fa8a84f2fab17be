"""The reference as a function to differentiate: flat outputs, weighted by a random cotangent."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide, float_of, is_complex, is_float, is_storage
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of, operand_name, with_arrays
from optest._base.parts import joined
from optest._cases.generated import repeat_first
from optest._cases.recipe import COTANGENT
from optest._oracle.expected import Expected
from optest._oracle.facts import magnitude
from optest._oracle.oracle import Oracle
from optest._trace.noise import WIDE_ROUNDINGS


def draw_cotangent(oracle: Oracle, rng: np.random.Generator, shape: tuple[int, ...], dtype: np.dtype) -> Any:
    """Random, and never near zero, so that every output counts. Of one sign where the data is."""

    def part() -> np.ndarray:
        draws = rng.uniform(0 if oracle.case.values == "same_sign" else -1, 1, shape)
        return np.asarray(draws + np.copysign(0.5, draws))

    cotangent = (joined(part(), part()) if is_complex(dtype) else part()).astype(dtype)
    return repeat_first(cotangent) if oracle.case.layouts.get(COTANGENT) == "broadcast" else cotangent


def objective_of(oracle: Oracle) -> "Objective":
    """The one that every backend's check of this case shares."""
    if Objective not in oracle.shared:
        oracle.shared[Objective] = Objective(oracle, oracle.case.cotangents)
    return oracle.shared[Objective]


class Objective:
    def __init__(self, oracle: Oracle, cotangents: dict[str, Any] | None) -> None:
        """Unless cotangents are given, they are drawn."""
        self.oracle, self.case = oracle, oracle.case
        self.point: dict[str, np.ndarray] = arrays_of(oracle.inputs)
        named = {name: oracle.expected[name] for name in self.case.spec.grad_outputs}
        self.expected: list[Expected] = list(arrays_of(named).values())
        self.values = _flat(tensor.values for tensor in self.expected)
        # No derivative is due through an output that overflows or is left open, so it gets no weight.
        self.is_lost = _flat(map(_lost, self.expected), bool)
        self.any_lost = bool(self.is_lost.any())
        self.cotangents = cotangents or with_arrays(named, self._draw_cotangents())
        # The objective is the real part of their product with the outputs.
        self.weights = self._kept(_flat(arrays_of(self.cotangents).values())).conj()
        if oracle.reference.has_casts:  # Those of an exact op are in its answers, but not in its derivative.
            self.values = self.outputs_at(self.point, self.values.size)
        self.values = self._kept(self.values)

    def by_output(self, flat: np.ndarray) -> dict[str, np.ndarray]:
        parts = np.split(flat, np.cumsum([tensor.values.size for tensor in self.expected]))
        return {
            tensor.label: (part if is_complex(tensor.dtype) else part.real).reshape(tensor.shape)
            for tensor, part in zip(self.expected, parts, strict=False)
        }

    def _kept(self, flat: np.ndarray) -> np.ndarray:
        return np.where(self.is_lost, 0.0, flat) if self.any_lost else flat

    def _draw_cotangents(self) -> Iterator[np.ndarray]:
        rng = self.case.rng("cotangent")
        for tensor in self.expected:
            cotangent = draw_cotangent(self.oracle, rng, tensor.shape, tensor.dtype)
            if self.case.through and operand_name(tensor.label) not in self.case.through:
                cotangent[...] = 0
            elif self.any_lost:
                cotangent[_lost(tensor)] = 0
            yield cotangent

    def outputs_at(self, point: Mapping[str, np.ndarray], size: int) -> np.ndarray:
        """The `size` differentiable outputs, flat; NaN if the point is outside the op's domain."""
        inputs = with_arrays(self.oracle.inputs, point.values())
        try:
            answers = self.oracle.reference.at(inputs, self.case.attrs)
        except SpecFault:
            return np.full(size, np.nan)
        flat = _flat(answers.get(tensor.label, ()) for tensor in self.expected)
        return flat if flat.size == size else np.full(size, np.nan)

    def at(self, point: Mapping[str, np.ndarray]) -> np.ndarray:
        return self._kept(self.outputs_at(point, self.values.size))

    def noise(self, careful: bool) -> np.ndarray:
        """The reference's own rounding error, per output. Float64 gradients always need the careful one."""
        return (
            self._careful_noise
            if careful or self.case.dtype in ("float64", "complex128")
            else self.plain_noise
        )

    @cached_property
    def plain_noise(self) -> np.ndarray:
        facts = self.oracle.facts
        sizes = (tensor.size + magnitude(facts.of_output("floor", tensor.label)) for tensor in self.expected)
        return self._kept(self.roundoff * _flat(sizes))

    @cached_property
    def _careful_noise(self) -> np.ndarray:
        def largest(tensor: Expected) -> np.ndarray:
            if not is_float(tensor.dtype):
                return np.zeros(tensor.shape)
            first, second = (self.oracle.spread.error(tensor.label, index, None).values for index in (0, 1))
            return np.nan_to_num(np.fmax(np.abs(first), np.abs(second)), posinf=0) / WIDE_ROUNDINGS

        return self.plain_noise + self._kept(_flat(map(largest, self.expected)))

    @cached_property
    def roundoff(self) -> float:
        terms = max((self.oracle.facts.terms(tensor.label) for tensor in self.expected), default=1)
        return 2.0**-53 * max(terms, 1) ** 0.5


def _lost(tensor: Expected) -> np.ndarray:
    if not is_float(tensor.dtype) or is_storage(tensor.dtype):
        return np.ones(tensor.shape, bool)
    overflows = ~(tensor.size <= float_of(tensor.dtype).largest)
    # A grad_reference sees which answer the backend gave, as dropout's does its mask.
    if tensor.case.spec.grad_reference and tensor.unspecified is None:
        return overflows
    return overflows | tensor.is_open


def _flat(arrays: Any, dtype: type = float) -> np.ndarray:
    parts = [(as_wide(array) if dtype is float else np.asarray(array, dtype)).reshape(-1) for array in arrays]
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])
