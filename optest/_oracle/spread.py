"""Samples of the error that a sound kernel makes, from runs of the reference with noise in its arithmetic."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import as_wide, is_float, is_storage
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of, with_arrays
from optest._oracle.facts import Facts
from optest._oracle.rerun import Rerun
from optest._trace.arithmetic import FULL, Precision, arithmetic, coarsest
from optest._trace.array import Trace
from optest._trace.noise import WIDE_ROUNDINGS, Dtypes, Noise
from optest._trace.run import follow

_TILE = 9  # Around an element, for `normwise`.
_NORMWISE_ROUNDINGS = 3
_SHARED_ROUNDINGS = 1.5  # What all the elements of a result may share, where its steps are not known.


class Sample(NamedTuple):
    values: np.ndarray
    dtypes: Dtypes  # Those that it depends on.


class Spread(ABC):
    """Of some tensors that one run makes."""

    def __init__(self, rerun: Rerun, facts: Facts, stored: Mapping[str, np.dtype]) -> None:
        """`stored` holds each tensor's dtype, by label."""
        self.rerun, self.case, self.facts = rerun, rerun.case, facts
        self.stored = {label: dtype for label, dtype in stored.items() if is_float(dtype)}
        self._errors: dict[tuple[int, Precision | None], dict[str, Sample]] = {}

    @property
    @abstractmethod
    def clean(self) -> Mapping[str, np.ndarray]:
        """The tensors without noise."""

    @abstractmethod
    def _noisy(self, noise: Noise, attrs: Mapping[str, Any]) -> dict[str, Sample]: ...

    def error(self, label: str, index: int, precision: Precision | None) -> Sample:
        """Not finite where this sample says nothing. With no precision, it is the reference's own."""
        if (index, precision) not in self._errors:
            self._errors[index, precision] = self._draw(index, precision)
        return self._errors[index, precision][label]

    def sample(self, label: str, index: int, precision: Precision) -> np.ndarray | None:
        """A tensor of any dtype as one noisy run has it."""
        noise = self._noise(index, precision)
        found = self._noisy(noise, self._nudged_attrs(noise))
        return found[label].values if label in found else None

    def _noise(self, index: int, precision: Precision | None) -> Noise:
        case, facts = self.case, self.facts
        seed = f"{case.seed} {case.id}"
        if precision is None:
            return Noise(seed, index, lambda _: arithmetic(np.dtype(float), "float64", FULL), True, False)
        arithmetic_of = partial(coarsest, case_dtype=case.dtype, precision=precision)
        return Noise(seed, index, arithmetic_of, facts.has_random_signs, facts.has_exact_sums)

    def _draw(self, index: int, precision: Precision | None) -> dict[str, Sample]:
        noise = self._noise(index, precision)
        noisy, errors = self._noisy(noise, self._nudged_attrs(noise)), {}
        for label, dtype in self.stored.items():
            clean, own = as_wide(self.clean[label]), frozenset(() if is_storage(dtype) else [dtype])
            if label not in noisy or noisy[label].values.shape != clean.shape:
                noisy[label] = Sample(clean, own)  # A run that fails earns no allowance.
            values, dtypes = noisy[label]
            error = (noise.at(own).rounded(as_wide(values)) - clean) / noise.gain
            if precision and precision.normwise:
                error = error + _normwise(noise, dtypes | own, clean, error)
            errors[label] = Sample(np.asarray(error), dtypes | own)
        return errors

    def _nudged_attrs(self, noise: Noise) -> dict[str, Any]:
        """Kernels take them in the accumulator's dtype. One that it holds may select a branch, and stays."""
        reach = noise.at(frozenset()).reach / WIDE_ROUNDINGS
        return {
            name: value * (1 + reach * noise.draw()) if _is_rounded(value) else value
            for name, value in self.case.attrs.items()
        }

    def _trace(self, noise: Noise, **details: Any) -> Trace:
        terms = (
            max(map(self.facts.terms, arrays_of(self.facts.outputs)), default=1)
            if self.rerun.is_opaque
            else 1
        )
        unseen = noise.at(frozenset()).arithmetic.accumulation(terms, self.facts.has_random_signs)
        return Trace(noise, unseen=float(unseen), **details)


class ResultSpread(Spread):
    """Of what the function returns."""

    @cached_property
    def clean(self) -> dict[str, np.ndarray]:
        if followed := self.rerun.clean:
            return {label: answers[0].values for label, answers in followed.answers.items()}
        return self.rerun.at(self.rerun.operands, self.case.attrs)

    def _noisy(self, noise: Noise, attrs: Mapping[str, Any]) -> dict[str, Sample]:
        rerun, trace = self.rerun, self._trace(noise)
        if rerun.clean is None:
            found = self._from_outside(trace, attrs)
        elif followed := follow(trace, rerun.function, rerun.operands, attrs, rerun.dtypes):
            found = {
                label: Sample(one.values, one.storage.dtypes) for label, (one, *_) in followed.answers.items()
            }
        else:
            found = {}
        if not rerun.is_opaque:
            return found
        dtypes = frozenset(one for one in rerun.dtypes.values() if is_float(one) and not is_storage(one))
        rounding = noise.at(dtypes)
        shared = 1 + _SHARED_ROUNDINGS * rounding.reach * noise.draw()
        return {
            label: Sample(
                rounding.rounded(one.values * shared, rounding.unseen(trace.unseen)), dtypes | one.dtypes
            )
            if label in self.stored or is_float(one.values.dtype)
            else one
            for label, one in found.items()
        }

    def _from_outside(self, trace: Trace, attrs: Mapping[str, Any]) -> dict[str, Sample]:
        rerun, arrays = self.rerun, arrays_of(self.rerun.operands)
        nudged = [
            trace.escaped(trace.input(one, rerun.dtypes[label], False)) for label, one in arrays.items()
        ]
        try:
            answers = rerun.at(with_arrays(rerun.operands, nudged), attrs)
        except SpecFault:  # The nudge left the op's domain.
            return {}
        return {label: Sample(values, frozenset()) for label, values in answers.items()}


def _is_rounded(value: Any) -> bool:
    return isinstance(value, float) and float(np.float32(value)) != value


def _normwise(noise: Noise, dtypes: Dtypes, values: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Errors the size of the largest element, or terms, of each one's row and of the tile around it."""
    from scipy.ndimage import maximum_filter

    rounding = noise.at(dtypes)
    size = np.atleast_1d(
        np.nan_to_num(rounding.reach / noise.gain * np.abs(values) + np.abs(error), posinf=0)
    )
    tile = maximum_filter(size, _TILE, axes=range(size.ndim)[-2:]) if size.size else size
    size = np.maximum(tile, size.max(-1, keepdims=True, initial=0)).reshape(values.shape)
    return rounding.draws(values + error, _NORMWISE_ROUNDINGS * size)
