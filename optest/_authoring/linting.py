"""What makes a spec useless although it loads: code that does not work, and parts that no case reaches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from optest._authoring.trials import try_case
from optest._cases.drawing import draw_case
from optest._cases.planning import literal_recipes, plan
from optest._cases.recipe import Recipe, spell
from optest._cases.values import kind_of
from optest._checks import grad
from optest._dtypes import FLOATS
from optest._errors import SpecFault
from optest._oracle.oracle import Oracle
from optest._spec.model import ErrorSpec, Spec
from optest._values import arrays_of, operand_name
from optest._yaml import FileErrors, Place

_MOST_ELEMENTS = 5000  # Larger cases are tried only if their entry has no smaller one.
_MOST_TRIED = 1 << 22


class Complaint(NamedTuple):
    text: str
    is_fault: bool  # Otherwise a gap: the spec works, but leaves something unchecked.


def lint(spec: Spec) -> list[Complaint]:
    dtypes = _telling_dtypes(spec)
    if unmakeable := _unmakeable(spec):
        return [Complaint(line, True) for line in str(FileErrors(unmakeable)).splitlines()]
    plans = {dtype: plan(spec, dtype, "standard", 0) for dtype in dtypes}
    valid = [recipe for recipes in plans.values() for recipe in recipes if not _is_error(recipe)]
    tried = _Tried(spec)
    for dtype, recipes in plans.items():
        for recipe in _worth_trying(recipes):
            tried.add(recipe, dtype)
    gaps = [*_unvaried(spec, valid), *(() if tried.faults else tried.gaps())]
    return [
        *(Complaint(text, True) for text in tried.faults.values()),
        *(Complaint(f"{spec.place_of(*path)}: {message}", False) for path, message in gaps),
    ]


def _telling_dtypes(spec: Spec) -> list[str]:
    """One dtype for each plan: references see float64 whichever floating type is under test."""
    dtypes: dict[object, str] = {}
    for dtype in sorted(spec.all_dtypes, key=lambda dtype: dtype != "float32"):
        entries = tuple(dtype in (entry.dtypes or spec.dtypes) for entry in spec.cases + spec.errors)
        dtypes.setdefault((kind_of(dtype), entries), dtype)
    return list(dtypes.values())


def _unmakeable(spec: Spec) -> list[tuple[Place, str]]:
    mistakes = []
    for entry in spec.cases + spec.errors + spec.bench:
        try:
            literal_recipes(spec, entry, (entry.dtypes or spec.dtypes)[0])
        except FileErrors as error:
            mistakes += error.mistakes
    return mistakes


def _is_error(recipe: Recipe) -> bool:
    return isinstance(recipe.entry, ErrorSpec)


def _worth_trying(recipes: list[Recipe]) -> Iterator[Recipe]:
    seen = set()
    for recipe in sorted(recipes, key=lambda recipe: recipe.elements):
        if recipe.elements <= (_MOST_ELEMENTS if recipe.entry.name in seen else _MOST_TRIED):
            yield recipe
        seen.add(recipe.entry.name)


def _unvaried(spec: Spec, recipes: list[Recipe]) -> Iterator[tuple[tuple[str, ...], str]]:
    for name, attr in spec.attrs.items():
        used = {spell(recipe.attrs[name]) for recipe in recipes}
        if name == "seed" and spec.random:
            continue
        if len(used) == 1 and len(attr.choices) != 1:
            advice = "a kernel that ignores it would pass; give it `try: [...]`"
            yield ("attrs", name), f"no case varies the attr {name}, which is always {min(used)}: {advice}"
        elif unused := [spell(choice) for choice in attr.choices if spell(choice) not in used]:
            yield ("attrs", name), f"no case sets {name} to {' or '.join(unused)}"


class _Tried:
    """Runs the spec's own code on cases, and notes what they reach."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.faults: dict[str, str] = {}  # The first of each kind.
        self.given: set[str] = set()
        self.differentiated: set[str] = set()
        self.specified: set[str] = set()
        self.was_skipped = True

    def add(self, recipe: Recipe, dtype: str) -> None:
        try:
            with np.errstate(all="ignore"):
                oracle = Oracle(draw_case(recipe, dtype, 0))
                if not _is_error(recipe):
                    try_case(oracle)
                    self._note(oracle, grad.applies(recipe, dtype))
        except SpecFault as fault:
            headline, *frames = str(fault).splitlines()
            cause = type(fault.__cause__).__name__ if fault.__cause__ else headline.partition(" [")[0]
            text = "\n".join([headline, *frames, f"  in the case {recipe.id(dtype)}"])
            self.faults.setdefault(f"{headline.partition(': ')[0]} {cause}", text)

    def gaps(self) -> Iterator[tuple[tuple[str, ...], str]]:
        if self.was_skipped:
            return
        for name, declared in self.spec.inputs.items():
            if name not in self.given:
                yield ("inputs", name), f"no case gives the input {name} any element"
            elif declared.grad and name not in self.differentiated:
                why = f"no case gives it finite data in {', '.join(FLOATS[:-1])} or {FLOATS[-1]}"
                yield ("inputs", name), f"the gradient of {name} is never checked: {why}"
        if not (self.spec.law or self.spec.properties):
            for name in (name for name in self.spec.outputs if name not in self.specified):
                yield ("reference",), f"in every case {name} is empty, masked or NaN, so nothing is checked"

    def _note(self, oracle: Oracle, has_gradient: bool) -> None:
        self.was_skipped = False
        present = {operand_name(label) for label, array in oracle.case.arrays.items() if array.size}
        self.given |= present
        self.differentiated |= present.intersection(oracle.case.differentiable if has_gradient else ())
        for label, tensor in arrays_of(oracle.expected).items():
            is_masked = False if tensor.unspecified is None else tensor.unspecified
            if not (np.isnan(tensor.values) | is_masked).all():
                self.specified.add(operand_name(label))
