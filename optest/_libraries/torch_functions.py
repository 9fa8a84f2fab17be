"""Calling a function of PyTorch's tensors on float64 arrays, plain or traced."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from optest._libraries.programs import Programs, trace_of
from optest._libraries.torch_following import follow
from optest._libraries.torch_program import Program, record
from optest._libraries.torch_tensors import (
    defaulting_to_float64,
    tensor_of,
    torch_dtype,
    with_arrays,
    with_tensors,
)
from optest._libraries.trees import leaves, with_leaves
from optest._trace.array import Traced, bare
from optest._trace.creation import making_plain


class Widened:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self._programs = function, Programs[Program]()

    def __call__(self, arguments: Sequence[Any], keywords: Mapping[str, Any], dtypes: Sequence[Any]) -> Any:
        """`dtypes` holds those that the arrays among the arguments stand for."""
        arrays = [one for one in leaves(arguments) if isinstance(one, np.ndarray | Traced)]
        with making_plain():
            program = self.program(arguments, keywords, dtypes)
            if trace := trace_of(arrays):
                with defaulting_to_float64():
                    return follow(program, trace, arrays)
            return with_arrays(program.run(list(map(tensor_of, arrays))))

    def program(
        self, arguments: Sequence[Any], keywords: Mapping[str, Any], dtypes: Sequence[Any]
    ) -> Program:
        given = leaves(arguments)
        places = [at for at, one in enumerate(given) if isinstance(one, np.ndarray | Traced)]

        def call(*tensors: torch.Tensor) -> Any:
            own = dict(zip(places, tensors, strict=True))
            filled = with_leaves(arguments, (own.get(at, one) for at, one in enumerate(given)))
            return self.function(*filled, **{key: _in_torch(one) for key, one in keywords.items()})

        def recorded() -> Program:
            return record(call, [tensor_of(bare(given[at])) for at in places], list(map(torch_dtype, dtypes)))

        return self._programs.get(arguments, keywords, dtypes, recorded)


def on_tensors(function: Callable[..., Any], arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """For a function that is no reference, and so is neither recorded nor traced. It gets float64."""
    tensors = [tensor_of(one) if isinstance(one, np.ndarray | Traced) else one for one in leaves(arguments)]
    with making_plain(), defaulting_to_float64():
        own = {key: _in_torch(one) for key, one in keywords.items()}
        return with_arrays(function(*with_leaves(arguments, tensors), **own))


def _in_torch(value: Any) -> Any:
    return torch_dtype(value) if isinstance(value, np.dtype) else with_tensors(value)
