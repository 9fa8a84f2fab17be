"""What makes a spec useless although it loads: code that does not work, and parts that no case reaches."""

from collections.abc import Iterator

import numpy as np

from optest._base.dtypes import DTYPES
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of, operand_name
from optest._base.yaml_files import FileErrors, Place
from optest._cases.domain import with_dtypes
from optest._cases.generated import GeneratedCase
from optest._cases.plan import literal_cases, plan
from optest._cases.recipe import Recipe, spell
from optest._oracle.oracle import Oracle
from optest._results.verdict import FAILED, NO_VERDICT, Problem
from optest._spec.catalogue import stated_dtypes
from optest._spec.model import Spec
from optest._tools.authoring.dry_run import try_case

_MOST_ELEMENTS = 5000  # Larger cases are tried only if their entry has no smaller one.
_MOST_TRIED = 1 << 22


def lint(spec: Spec) -> list[Problem]:
    """A fault keeps a run from a verdict. With a gap the spec works, but leaves something unchecked."""
    dtypes = _telling_dtypes(spec)
    if unmakeable := _unmakeable(spec):
        return [Problem(line, NO_VERDICT) for line in str(FileErrors(unmakeable)).splitlines()]
    plans = [plan(spec, dtype, "standard", 0, with_dtypes(spec, DTYPES)) for dtype in dtypes]
    valid = [case.recipe for cases in plans for case in cases if not case.recipe.is_error]
    tried = _Tried(spec)
    for cases in plans:
        for case in _worth_trying(cases):
            tried.add(case)
    gaps = [*_unvaried(spec, valid), *(() if tried.faults else tried.gaps())]
    faults = [Problem(text, NO_VERDICT) for text in tried.faults.values()]
    return faults + [Problem(f"{spec.place_of(*path)}: {message}", FAILED) for path, message in gaps]


def _telling_dtypes(spec: Spec) -> list[str]:
    """One dtype for each plan: references see float64 whichever floating type is under test."""
    dtypes: dict[object, str] = {}
    for dtype in sorted(stated_dtypes(spec), key=lambda dtype: dtype != "float32"):
        entries = tuple(dtype in (entry.dtypes or spec.dtypes) for entry in spec.cases + spec.errors)
        dtypes.setdefault((DTYPES[dtype].data_kind, entries), dtype)
    return list(dtypes.values())


def _unmakeable(spec: Spec) -> list[tuple[Place, str]]:
    mistakes = []
    for entry in spec.cases + spec.errors + spec.bench:
        try:
            literal_cases(spec, entry, (entry.dtypes or spec.dtypes)[0])
        except FileErrors as error:
            mistakes += error.mistakes
    return mistakes


def _worth_trying(cases: list[GeneratedCase]) -> Iterator[GeneratedCase]:
    seen = set()
    for case in sorted(cases, key=lambda case: case.recipe.elements):
        if case.recipe.elements <= (_MOST_ELEMENTS if case.recipe.entry.name in seen else _MOST_TRIED):
            yield case
        seen.add(case.recipe.entry.name)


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

    def add(self, case: GeneratedCase) -> None:
        try:
            with np.errstate(all="ignore"):
                oracle = Oracle(case)
                oracle.case  # noqa: B018 - an error case is only drawn
                if not case.recipe.is_error:
                    try_case(oracle)
                    self._note(oracle, case.has_gradient)
        except SpecFault as fault:
            headline, *frames = str(fault).splitlines()
            cause = type(fault.__cause__).__name__ if fault.__cause__ else headline.partition(" [")[0]
            text = "\n".join([headline, *frames, f"  in the case {case.id}"])
            self.faults.setdefault(f"{headline.partition(': ')[0]} {cause}", text)

    def gaps(self) -> Iterator[tuple[tuple[str, ...], str]]:
        if self.was_skipped:
            return
        for name, declared in self.spec.inputs.items():
            if name not in self.given:
                yield ("inputs", name), f"no case gives the input {name} any element"
            elif declared.grad and name not in self.differentiated:
                why = "no case gives it finite data in a floating dtype"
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
