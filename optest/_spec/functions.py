"""Python functions that a spec names."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from optest._base.accounts import REFERENCE, Charging
from optest._base.errors import SpecFault, describe_exception, unknown
from optest._base.modules import import_file, import_module, keeping_asserts
from optest._base.parameters import Parameters
from optest._base.yaml_files import FileErrors, Place
from optest._libraries.conventions import with_conventions
from optest._libraries.trees import leaves

INPUT_DTYPES = (
    "input dtypes"  # Of each array. Among a call's extras, under a name that no function can ask for.
)
ADDRESS = re.compile(r"(.+\.py|[\w.]+):([\w.]+)")


class Function:
    """`file.py:name`, relative to the file that says so, or `package.module:name`. Imported on first use."""

    arrays = "numpy"  # The library whose arrays it takes.
    is_formula = False  # It says what the op is as a kernel's author would, with no word on NaN or on ties.

    def __init__(self, text: str) -> None:
        match = ADDRESS.fullmatch(text.strip()) if isinstance(text, str) else None
        if not match:
            raise ValueError(f"{text!r} must be file.py:function or package.module:function")
        self.source, self.name = match.groups()
        self.place: Place = getattr(text, "place", Place(Path("spec"), 1))
        self.file = (self.place.file.parent / self.source).absolute() if self.source.endswith(".py") else None

    @classmethod
    def of(
        cls, target: Callable[..., Any], name: str, place: Place, arrays: str, is_formula: bool = True
    ) -> "Function":
        """One that is at hand, and in no spec's file."""
        function = cls("_:_")
        function.source, function.name, function.place = "", name, place
        function.target, function.arrays, function.is_formula = target, arrays, is_formula
        return function

    def __repr__(self) -> str:
        return f"{self.source}:{self.name}" if self.source else self.name

    @cached_property
    def target(self) -> Callable[..., Any]:
        try:
            if self.file and not self.file.is_file():
                neighbours = [path.name for path in self.file.parent.glob("*.py")]
                raise self._mistake(unknown("file", self.source, neighbours))
            with keeping_asserts():
                found: Any = import_file(self.file) if self.file else import_module(self.source)
        except FileErrors:
            raise
        except (Exception, SystemExit) as error:
            raise self._mistake(f"cannot import {self.source}: {describe_exception(error)}") from None
        for part in self.name.split("."):
            if not hasattr(found, part):
                raise self._mistake(unknown("function", part, [key for key in dir(found) if key[0] != "_"]))
            found = getattr(found, part)
        if not callable(found):
            raise self._mistake(f"{self} is not a function")
        return found

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters.of(self.target)

    def __call__(
        self, arguments: Sequence[Any], attrs: Mapping[str, Any], extras: Mapping[str, Any] | None = None
    ) -> Any:
        """Call it as a kernel is called: with the attrs that it takes and the extras that it names."""
        try:
            keywords = self.parameters.keywords(len(arguments), attrs, extras or {})
            with keeping_asserts(), Charging(REFERENCE):
                returned = self._call(arguments, keywords, extras or {})
                return list(returned) if isinstance(returned, Iterator) else returned
        except (Exception, SystemExit) as error:
            raise self.fault(
                f"raised {describe_exception(error, self.arrays if self.is_formula else '')}"
            ) from error

    @cached_property
    def widened(self) -> Any:
        """A formula in another library, as a function of NumPy's arrays."""
        return import_module(f"optest._libraries.{self.arrays}_functions").Widened(self.target)

    def _call(self, arguments: Sequence[Any], keywords: dict[str, Any], extras: Mapping[str, Any]) -> Any:
        def call(given: Sequence[Any]) -> Any:
            if self.arrays == "numpy":
                return self.target(*given, **keywords)
            return self.widened(given, keywords, _stored_dtypes(given, extras))

        if self.is_formula:
            return with_conventions(call, arguments)
        if self.arrays == "numpy":
            return call(arguments)
        from optest._libraries.torch_functions import on_tensors

        return on_tensors(self.target, arguments, keywords)

    def fault(self, words: str) -> SpecFault:
        return SpecFault(f"{self.place}: {self} {words}")

    def _mistake(self, message: str) -> FileErrors:
        return FileErrors([(self.place, message)])


def _stored_dtypes(arguments: Sequence[Any], extras: Mapping[str, Any]) -> list[Any]:
    """What each float64 array stands for. The inputs come last, after any cotangents."""
    count, inputs = sum(one is not None for one in leaves(arguments)), extras[INPUT_DTYPES]
    return [*[extras["case_dtype"]] * (count - len(inputs)), *inputs]
