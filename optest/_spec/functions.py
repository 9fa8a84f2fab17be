"""Python functions that a spec names."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from optest._base.errors import SpecFault, describe_exception, unknown
from optest._base.modules import import_file, import_module, keeping_asserts
from optest._base.parameters import Parameters
from optest._base.yaml_files import FileErrors, Place

ADDRESS = re.compile(r"(.+\.py|[\w.]+):([\w.]+)")


class Function:
    """`file.py:name`, relative to the file that says so, or `package.module:name`. Imported on first use."""

    def __init__(self, text: str) -> None:
        match = ADDRESS.fullmatch(text.strip()) if isinstance(text, str) else None
        if not match:
            raise ValueError(f"{text!r} must be file.py:function or package.module:function")
        self.source, self.name = match.groups()
        self.place: Place = getattr(text, "place", Place(Path("spec"), 1))
        self.file = (self.place.file.parent / self.source).absolute() if self.source.endswith(".py") else None

    def __repr__(self) -> str:
        return f"{self.source}:{self.name}"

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
            with keeping_asserts():
                returned = self.target(*arguments, **keywords)
                return list(returned) if isinstance(returned, Iterator) else returned
        except (Exception, SystemExit) as error:
            raise self.fault(f"raised {describe_exception(error)}") from error

    def fault(self, words: str) -> SpecFault:
        return SpecFault(f"{self.place}: {self} {words}")

    def _mistake(self, message: str) -> FileErrors:
        return FileErrors([(self.place, message)])
