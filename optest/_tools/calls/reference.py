"""An example's reference as a spec's function, and what calling it shows of its domain and its gradient."""

import inspect
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from optest._base.dtypes import widen
from optest._base.errors import SpecFault
from optest._base.operands import packed
from optest._base.yaml_files import Place
from optest._libraries.trees import leaves
from optest._oracle.reference import plain
from optest._spec.functions import INPUT_DTYPES, Function
from optest._tools.calls.example import Input, name_of
from optest._tools.calls.results import Results

_STEP, _AGREEMENT = 2.0**-24, 1e-3


class Reference:
    def __init__(self, results: Results, dtype: np.dtype) -> None:
        self.results, self.example, self.inputs = results, results.example, results.example.inputs
        self._extras = {"case_dtype": dtype, INPUT_DTYPES: [one.array.dtype for one in self.inputs]}
        self.function = self._function(lambda *given: packed(results.of(self.example.reference, *given)))

    def domain(self, one: Input) -> list[float] | None:
        """For an input such as a variance or a probability, outside whose range there is no answer."""
        values = widen(one.array)
        if np.iscomplexobj(values):
            return None
        if not (values.size and values.min() >= 0) or self._is_defined(one, -1 - values):
            return None
        return [0, math.inf if values.max() > 1 or self._is_defined(one, 2 + values) else 1]

    def own_gradient(self, needs: Sequence[bool]) -> Function | None:
        """Its library's, where that is by design no derivative, as behind a `detach()`."""
        if not (any(needs) and self.results.is_differentiated):
            return None
        names = [one.name for one, own in zip(self.inputs, needs, strict=True) if own]
        reference = self.results.differentiable(self.example.reference)

        def gradients(dout: Any, *tensors: Any) -> dict[str, Any]:
            found = self.example.library.pull_back(reference, tensors, needs, leaves(dout))
            return dict(zip(names, found, strict=True))

        function, point = self._function(gradients), [widen(one.array) for one in self.inputs]
        with suppress(Exception):  # The checks report a reference that fails.
            if self.function.widened.program(point, {}, self._extras[INPUT_DTYPES]).may_cut_gradient:
                return None if self._is_derivative(function, names) else function
        return None

    def _function(self, target: Any) -> Function:
        reference = self.example.reference
        code = getattr(inspect.unwrap(getattr(reference, "forward", reference)), "__code__", None)
        place = Place(Path(code.co_filename), code.co_firstlineno) if code else Place(Path("reference"), 1)
        return Function.of(target, name_of(reference, "the reference"), place, self.example.library.name)

    def _arrays(self, changes: dict[str, Any]) -> list[np.ndarray]:
        return [widen(changes.get(one.name, one.array)) for one in self.inputs]

    @np.errstate(all="ignore")
    def _answers(self, changes: dict[str, Any]) -> list[np.ndarray]:
        returned = self.function(self._arrays(changes), {}, self._extras)
        return list(map(plain, returned if isinstance(returned, tuple | list) else [returned]))

    def _is_defined(self, changed: Input, values: np.ndarray) -> bool:
        def count_of_nan(changes: dict[str, Any]) -> int:
            return sum(int(np.isnan(one).sum()) for one in self._answers(changes))

        with suppress(SpecFault):
            return not (count := count_of_nan({changed.name: values})) or count <= count_of_nan({})
        return False

    @np.errstate(all="ignore")
    def _is_derivative(self, gradients: Function, names: list[str]) -> bool:
        """Along one direction, near the example but off its ties and zeros."""
        rng, given = np.random.default_rng(0), {one.name: widen(one.array) for one in self.inputs}
        moves = {name: rng.standard_normal(given[name].shape) for name in names}
        point = {name: 0.95 * given[name] + rng.uniform(0, 0.01, given[name].shape) for name in names}
        ahead, behind = (
            self._answers({name: point[name] + step * moves[name] for name in names})
            for step in (_STEP, -_STEP)
        )
        flags = [output.has_gradient for output in self.results.outputs]
        slopes = [(a - b) / (2 * _STEP) for a, b, flag in zip(ahead, behind, flags, strict=True) if flag]
        weights = [np.asarray(rng.standard_normal(one.shape)) for one in slopes]
        terms = np.nan_to_num(
            np.concatenate([np.ravel(a.real * b) for a, b in zip(slopes, weights, strict=True)])
        )
        found = gradients([packed(weights), *self._arrays(point)], {}, self._extras)
        stated = sum(np.nansum(plain(found[name]).real * moves[name]) for name in names)
        return bool(abs(stated - terms.sum()) <= _AGREEMENT * (np.linalg.norm(terms) + _AGREEMENT))
