"""One traced call of a function."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from optest._base.errors import SpecFault
from optest._base.operands import AnyOf, arrays_of, with_arrays
from optest._trace import composites, elementwise, folds, linalg  # noqa: F401 - they fill the tables of rules
from optest._trace.array import Trace, Traced, Untraceable, dtypes_of
from optest._trace.creation import Masked, making_traced

OfOperands = Callable[[dict[str, Any], Mapping[str, Any]], Mapping[str, Any]]  # It may edit the operands.


class Followed(NamedTuple):
    trace: Trace
    inputs: dict[str, Traced]  # By label, as are the answers.
    answers: dict[str, list[Traced]]  # Several where the function gives an AnyOf.

    def adjoints(self, cotangents: Mapping[str, np.ndarray], clean: np.ndarray | None = None) -> np.ndarray:
        """Of every cell, from conjugate cotangents. With noise, `clean` holds those of a call without."""
        trace, outputs = self.trace, [self.answers[label][0] for label in cotangents]
        assert trace.tape
        pairs = zip(outputs, cotangents.values(), strict=True)
        seeds = [(cells, cotangent) for output, cotangent in pairs if (cells := output.source()) is not None]
        is_mirrored = trace.noise is not None and trace.noise.index % 2 == 0
        return trace.tape.adjoints(seeds, trace.at(dtypes_of(outputs)), clean, is_mirrored)

    def gradients(self, adjoints: np.ndarray) -> dict[str, np.ndarray]:
        """Of the inputs that were taped."""

        def gradient(start: int, values: np.ndarray) -> np.ndarray:
            own = adjoints[start : start + values.size].reshape(values.shape)
            return np.array(own.conj() if np.iscomplexobj(values) else own.real)

        return {label: gradient(one.start, one.values) for label, one in self.inputs.items() if one.start}


def follow(
    trace: Trace,
    function: OfOperands,
    operands: Mapping[str, Any],
    attrs: Mapping[str, Any],
    dtypes: Mapping[str, np.dtype],
    taped: Collection[str] = (),
) -> Followed | None:
    """None if the function does what a traced array cannot. The float64 operands stand for `dtypes`."""
    arrays = arrays_of(operands)
    inputs = {
        label: trace.input(np.array(one), dtypes[label], label in taped) for label, one in arrays.items()
    }
    try:
        with making_traced(trace):
            returned = arrays_of(function(with_arrays(operands, inputs.values()), attrs))
        answers = {
            label: [trace.lift(one) for one in choices_of(answer)] for label, answer in returned.items()
        }
    except (SpecFault, Untraceable):
        return None
    return Followed(trace, inputs, answers)


def choices_of(answer: Any) -> list[Any]:
    answers = answer.answers if isinstance(answer, AnyOf) else [answer]
    return [one.data if isinstance(one, Masked | np.ma.MaskedArray) else one for one in answers]
