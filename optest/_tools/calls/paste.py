"""A few lines of Python that fail as a case does."""

import ast
import math
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np

from optest._base.dtypes import is_float, widen
from optest._base.result import Result
from optest._cases.case import Case
from optest._libraries.trees import leaves, mapped, with_leaves
from optest._tools.calls.example import Example, Input, distinct, name_of
from optest._tools.calls.subject import Subject
from optest._tools.calls.trial import Trial

_MOST_WRITTEN = 48  # Elements of a tensor that is spelt out.
_OWN_NAMES = ("np", "jnp", "torch", "optest", "rng", "inf", "nan")


class Code(str):
    def __repr__(self) -> str:
        return str(self)


class Paster:
    def __init__(self, trial: Trial, scope: Mapping[str, Any]) -> None:
        """`scope` holds the caller's variables, the likeliest names first."""
        self.trial, self.subject, self.example, self.scope = (
            trial,
            trial.subject,
            trial.subject.example,
            scope,
        )
        self._objects: dict[str, Any] = {}  # What the lines use and do not make.
        self._imports: set[str] = set()

    def lines(self, failure: Result, case: Case) -> list[str]:
        """Values vary in any call, so its shapes are mostly enough. If not, it is the whole call again."""
        short = self._lines(case, {})
        if not case.recipe and any(array.size > _MOST_WRITTEN for array in case.arrays.values()):
            return short if self._fails_alike(short, failure) else self._lines(None, {})
        if not case.recipe or self._fails_alike(short, failure):
            return short
        return self._lines(self.subject.given_case(), self.subject.written)

    def _lines(self, case: Case | None, written: Mapping[str, Any]) -> list[str]:
        """With no case, the tensors are the caller's own."""
        example, library = self.example, self.example.library
        functions = [self._named(example.kernel, "kernel"), self._named(example.reference, "reference")]
        constants = mapped(self._constant, (example.args, example.kwargs))
        inputs, made = [one for one in example.inputs if one.path], []
        names = distinct((one.name for one in inputs), [*self._objects, *_OWN_NAMES])
        for at, one in enumerate(inputs):
            if case is None or (data := self._data(one, case.arrays[one.name])) is None:
                names[at] = self._named(one.tensor, one.name)
            else:
                made.append(f"{names[at]} = {library.tensor_code(data, one.array.dtype, one.needs_gradient)}")
        supply = map(Code, names)
        args, kwargs = with_leaves(constants, (one or next(supply) for one in leaves(constants)))
        effort = (
            {} if self.trial.run.settings.effort == "standard" else {"effort": self.trial.run.settings.effort}
        )
        options = {**written, **effort, "checks": self.trial.named or None, **self.subject.options}
        words = [*functions, repr(args), *([repr(kwargs)] if kwargs else [])]
        words += [
            f"{key}={mapped(self._constant, value)!r}" for key, value in options.items() if value is not None
        ]
        lines = [*made, f"optest.assert_matches({', '.join(words)})"]
        draws = ["rng = np.random.default_rng(0)"] if any("rng." in line for line in made) else []
        imports = {"import optest", *library.imports}
        imports |= (
            {"import numpy as np"} if any(re.search(r"\bnp\.", line) for line in draws + lines) else set()
        )
        return [*sorted(imports), *sorted(self._imports), *draws, *lines]

    def _constant(self, value: Any) -> Code | None:
        """None for a tensor."""
        if self.example.library.is_tensor(value):
            return None
        if isinstance(value, float) and not math.isfinite(value):
            return Code(f"float('{value}')")
        with suppress(ValueError, SyntaxError):
            if re.fullmatch(r"torch\.\w+", repr(value)) or ast.literal_eval(repr(value)) == value:
                return Code(repr(value))
        return Code(self._named(value, "argument"))

    def _named(self, value: Any, role: str) -> str:
        names = [name for name, one in self.scope.items() if one is value and name.isidentifier()]
        own = name_of(value, role) if callable(value) else role
        name = own if own in names or not names else names[0]
        home = getattr(value, "__module__", None) or "__main__"
        if not names and home != "__main__" and getattr(sys.modules.get(home), own, None) is value:
            self._imports.add(f"from {home} import {own}")
        while self._objects.setdefault(name, value) is not value:
            name += "_"
        return name

    def _data(self, one: Input, array: np.ndarray) -> str | None:
        """None for a large one whose values have a meaning."""
        if 0 < array.size <= _MOST_WRITTEN:
            digits = 17 if array.itemsize == 8 else 9 if array.itemsize == 4 else 5
            spell: Any = {"float_kind": lambda number: _number(number, digits), "int_kind": str, "bool": str}
            spell["complex_kind"] = lambda z: f"complex({_number(z.real, 17)}, {_number(z.imag, 17)})"
            return " ".join(np.array2string(widen(array), separator=", ", formatter=spell).split())
        tensor = self.trial.spec.cases[0].inputs[one.name]
        assert tensor
        if not array.size:
            return f"np.zeros({array.shape})"
        if tensor.value is not None and not is_float(array.dtype):
            return None
        if array.dtype.kind in "iu":
            low, high = int(array.min()), int(array.max()) + 1
            return f"rng.integers({max(low, 0) if tensor.range and high > 0 else low}, {high}, {array.shape})"
        if array.dtype.kind == "b":
            return f"rng.random({array.shape}) < 0.5"
        draw = f"rng.random({array.shape})" if tensor.range else f"rng.standard_normal({array.shape})"
        return f"{draw} + 1j * {draw}" if array.dtype.kind == "c" else draw

    def _fails_alike(self, lines: list[str], failure: Result) -> bool:
        """The lines are run, with this in place of the call that they end in."""
        found = []

        def assert_matches(
            kernel: Any, reference: Any, args: Any, kwargs: Any = None, **options: Any
        ) -> None:
            effort, checks = options.pop("effort", "standard"), options.pop("checks", None)
            trial = Trial(
                Subject(Example(kernel, reference, args, kwargs), None, None, options), effort, None, checks
            )
            found.append(any((one.check, one.symptom) == (failure.check, failure.symptom) for one in trial))

        scope = self._objects | {"optest": SimpleNamespace(assert_matches=assert_matches)}
        with suppress(Exception):
            exec("\n".join(line for line in lines if line != "import optest"), scope)
        return found == [True]


def _number(number: float, digits: int) -> str:
    return (
        repr(float(f"{number:.{digits}g}"))
        if math.isfinite(number)
        else str(number).replace("inf", "np.inf").replace("nan", "np.nan")
    )
