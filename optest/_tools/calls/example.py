"""An example call, taken apart into named input tensors and what stays as it is."""

import inspect
import keyword
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from optest._base.dtypes import DTYPES
from optest._base.errors import UsageError
from optest._base.parameters import Parameters
from optest._cases.recipe import COTANGENT
from optest._libraries.trees import Path, by_path, leaves, with_leaves
from optest._spec.expressions import FUNCTIONS
from optest._tools.calls.library import library_of


@dataclass
class Input:
    name: str
    path: Path  # From a position or a keyword down to the tensor. Empty for a module's parameter.
    tensor: Any
    array: np.ndarray
    needs_gradient: bool


class Example:
    def __init__(self, kernel: Any, reference: Any, args: Any, kwargs: Mapping[str, Any] | None) -> None:
        for role, function in (("kernel", kernel), ("reference", reference)):
            if not callable(function):
                raise UsageError(
                    f"the {role} must be a function or a module, not a {type(function).__name__}"
                )
        if not isinstance(kwargs, Mapping | None):
            raise UsageError(
                f"kwargs must be a dict, not a {type(kwargs).__name__}: put the tensors in one tuple"
            )
        self.kernel, self.reference = kernel, reference
        self.args, self.kwargs = (
            tuple(args) if isinstance(args, list | tuple) else (args,),
            dict(kwargs or {}),
        )
        places = [*by_path(self.args), *by_path(self.kwargs)]
        self.library = library = library_of([value for _, value in places])
        self.argument_names = _argument_names(reference, kernel, len(self.args))
        found = [(self._spelt(path), path, value) for path, value in places if library.is_tensor(value)]
        self._parameters = library.parameters(kernel, reference)
        found += [(label, (), tensor) for label, tensor in self._parameters.items()]
        self.inputs = [
            Input(name, path, tensor, library.on_host(tensor), library.needs_gradient(tensor))
            for name, (_, path, tensor) in zip(distinct(one[0] for one in found), found, strict=True)
        ]
        for one in (one for one in self.inputs if one.array.dtype.name not in DTYPES):
            raise UsageError(f"{one.name} is of {one.array.dtype}, which optest does not check")

    @property
    def op(self) -> str:
        return distinct([name_of(self.kernel, "kernel")])[0]

    def with_tensors(self, tensors: Iterable[Any]) -> tuple[Any, Any]:
        """The args and kwargs, with these in place of their own."""
        supply, given = iter(tensors), (self.args, self.kwargs)
        return with_leaves(
            given, (next(supply) if self.library.is_tensor(one) else one for one in leaves(given))
        )

    def call(self, function: Callable[..., Any], tensors: Sequence[Any], **extras: Any) -> Any:
        args, kwargs = self.with_tensors(tensors)
        parameters = dict(zip(self._parameters, tensors[len(tensors) - len(self._parameters) :], strict=True))
        return self.library.call(function, args, kwargs | extras, parameters)

    def _spelt(self, path: Path) -> str:
        first = self.argument_names[path[0]] if isinstance(path[0], int) else path[0]
        return "_".join(map(str, (first, *path[1:])))


def name_of(function: Any, otherwise: str) -> str:
    function = getattr(function, "func", getattr(function, "_orig_mod", function))
    name = getattr(function, "__name__", type(function).__name__)
    return name if name.isidentifier() else otherwise


def distinct(words: Iterable[str], taken: Collection[str] = ()) -> list[str]:
    """As names that a spec may use."""
    names: list[str] = []
    for word in words:
        name = re.sub(r"\W", "_", word).lstrip("_")
        name = name if name.isidentifier() else f"x{name}"
        while name in (*names, *taken, *FUNCTIONS, COTANGENT) or keyword.iskeyword(name):
            name += "_"
        names.append(name)
    return names


def _argument_names(reference: Any, kernel: Any, count: int) -> list[str]:
    plain = [getattr(function, "_orig_mod", function) for function in (kernel, reference)]
    named = [Parameters.of(inspect.unwrap(getattr(one, "forward", one))).positional for one in plain]
    names = max(named, key=lambda own: min(len(own), count))
    return [names[at] if at < len(names) else f"arg{at}" for at in range(count)]
