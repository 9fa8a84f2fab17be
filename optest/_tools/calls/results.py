"""What a kernel and its reference return and change, as one plain call of each shows."""

from collections.abc import Collection, Sequence
from functools import partial
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from optest._base.dtypes import DTYPES, is_float
from optest._base.errors import UsageError, describe_exception
from optest._base.operands import same_bits
from optest._libraries.trees import Path, by_path
from optest._tools.calls.example import Example, distinct
from optest._tools.calls.library import Probe


class Output(NamedTuple):
    name: str
    dtype: np.dtype
    has_gradient: bool
    overwrites: str | None = None  # The input that stands for it, in a call that returns nothing.


class Results:
    def __init__(self, example: Example, destroyed: Collection[str]) -> None:
        self.example, self.library = example, example.library
        self.paths: list[Path] = []
        self._in_place: list[int] = []
        self.needs = [one.needs_gradient for one in example.inputs]
        try:
            due = self._probe(example.reference)
        except Exception as error:
            raise UsageError(
                f"the reference fails on the example: {describe_exception(error, self.library.name)}"
            ) from None
        try:
            got = self._probe(example.kernel)
        except Exception:  # The checks report it.
            got = due
        self.notes = list(got.notes)
        self.mutated = self._mutated(due, got, destroyed)
        self.outputs = self._outputs(due, got) if due.outputs else self._inputs_as_outputs()
        self.is_differentiated = any(due.differentiable)  # The reference has gradients of its own.

    def of(self, function: Any, *tensors: Any, **extras: Any) -> list[Any]:
        """The tensors that the kernel or the reference returns, in the reference's order."""
        returned = self.example.call(function, tensors, **extras)
        if self._in_place:
            return [tensors[at] for at in self._in_place]
        found = {path: one for path, one in by_path(returned) if one is not None}
        if function is self.example.reference and not self.paths:
            self.paths = list(found)
        values = [found[path] for path in self.paths] if found.keys() == set(self.paths) else found.values()
        return [
            self.library.as_tensor(one) if isinstance(one, Number | np.generic) else one for one in values
        ]

    def _probe(self, function: Any) -> Probe:
        def tensors_of(*tensors: Any) -> list[Any]:
            outputs = self.of(function, *tensors)
            for stranger in (one for one in outputs if not self.library.is_tensor(one)):
                raise TypeError(
                    f"it returns a {type(stranger).__name__}, not a tensor of {self.library.name}"
                )
            return outputs

        with np.errstate(all="ignore"):
            return self.library.probe(tensors_of, [one.tensor for one in self.example.inputs], self.needs)

    def _mutated(self, due: Probe, got: Probe, destroyed: Collection[str]) -> list[str]:
        """A reference may work in place only to save memory, so that alone asks nothing of the kernel."""
        wanted, done = (self._changed(probe.inputs_after) for probe in (due, got))
        if not due.outputs:
            return wanted
        self.notes += [
            f"only the reference changes {name}, which is allowed" for name in wanted if name not in done
        ]
        return [name for name in wanted if name in done and name not in destroyed]

    def _changed(self, after: Sequence[Any]) -> list[str]:
        pairs = zip(self.example.inputs, map(self.library.on_host, after), strict=True)
        return [one.name for one, array in pairs if not same_bits(one.array, array)]

    def _outputs(self, due: Probe, got: Probe) -> list[Output]:
        words = [
            "_".join(map(str, path if path and isinstance(path[0], str) else ("out", *path)))
            for path in self.paths
        ]
        names = distinct(words if len(words) > 1 else ["out"], [one.name for one in self.example.inputs])
        wanted, given = ([self.library.on_host(one).dtype for one in probe.outputs] for probe in (due, got))
        for dtype in (dtype for dtype in wanted if dtype.name not in DTYPES):
            raise UsageError(f"the reference returns {dtype}, which optest does not check")
        dtypes = map(self._dtype, wanted, given if len(given) == len(wanted) else wanted)
        # A reference under no_grad still has a derivative.
        flags = due.differentiable if any(due.differentiable) else map(is_float, wanted)
        return list(map(Output, names, dtypes, flags))

    def _dtype(self, wanted: np.dtype, given: np.dtype) -> np.dtype:
        """A reference that ends in a wide type need not cast back to that of the inputs."""
        is_of_inputs = any(one.array.dtype == given for one in self.example.inputs)
        is_narrower = is_float(wanted) and is_float(given) and given.itemsize < wanted.itemsize
        return given if is_narrower and (is_of_inputs or wanted.name == "float64") else wanted

    def _inputs_as_outputs(self) -> list[Output]:
        inputs = self.example.inputs
        self._in_place = [at for at, one in enumerate(inputs) if one.name in self.mutated]
        if not self._in_place:
            raise UsageError(
                "the reference returns no tensor and changes none: is a return statement missing?"
            )
        changed = [inputs[at] for at in self._in_place]
        names = distinct([f"new_{one.name}" for one in changed], [one.name for one in inputs])
        return [
            Output(name, one.array.dtype, is_float(one.array.dtype), one.name)
            for name, one in zip(names, changed, strict=True)
        ]

    def differentiable(self, function: Any) -> Any:
        """As a function that returns only the outputs that get a cotangent."""
        flags, every = [output.has_gradient for output in self.outputs], partial(self.of, function)
        return lambda *tensors: [one for one, flag in zip(every(*tensors), flags, strict=True) if flag]
