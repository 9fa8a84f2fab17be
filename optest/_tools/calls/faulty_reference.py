"""What to tell someone whose reference fails on a generated case."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

from optest._cases.case import CaseSource
from optest._cases.generated import is_answered
from optest._cases.plan import plan
from optest._cases.recipe import PLAIN_VALUES
from optest._spec.expressions import Expression
from optest._tools.calls.subject import Subject

_MOST_ELEMENTS = 1 << 14  # In a case that is tried only to find a rule.


def explained(subject: Subject, case: CaseSource, message: str) -> str:
    if not (recipe := case.recipe):
        return f"the reference fails on the example, in float64: {message}"
    shapes = ", ".join(f"{name} {list(own[0])}" for name, own in recipe.shapes.items())
    if not recipe.extents or is_answered(replace(recipe, values=PLAIN_VALUES, planted_in="")):
        advice = f'values={{"without": ["{recipe.values}"]}}, or keep an input as it is with None in shapes'
        opening = f"the reference fails on generated values ({recipe.values})"
        return f"{opening}: {message}\nLeave them out with {advice}."
    advice = f'Say which shapes the op takes, as with where="{_condition(subject, recipe.extents)}".'
    pairs = zip(subject.inputs, subject.shapes.patterns, strict=True)
    for one, pattern in pairs:
        if pattern and not pattern.limit and one.array.dtype.kind in "iu":
            advice += f' If {one.name} holds indices, give their range, as in "{pattern.text} < n".'
    return f"the reference fails on a generated shape ({shapes}): {message}\n{advice}"


def _condition(subject: Subject, failing: Mapping[str, Any]) -> str:
    """The one that rules out every shape that fails, and the fewest that do not."""
    lengths = {name: length for name, length in subject.shapes.lengths.items() if isinstance(length, int)}
    recipes = {
        repr(one.recipe.extents): one.recipe for one in plan(subject.spec, subject.dtype.name, "standard", 0)
    }
    tried = [
        one
        for one in recipes.values()
        if 0 < one.elements <= _MOST_ELEMENTS and 0 not in one.extents.values()
    ]
    answers = [(one.extents, is_answered(replace(one, values=PLAIN_VALUES, planted_in=""))) for one in tried]
    scores = {}
    for text in _candidates(lengths):
        met = [is_fine for extents, is_fine in [*answers, (failing, False)] if Expression(text)(extents)]
        if all(met) and Expression(text)(lengths):
            scores[text] = len(met)
    whole = " and ".join(f"{name} == {length}" for name, length in lengths.items())
    best = max(
        scores,
        key=scores.__getitem__,
        default=whole or f"{subject.inputs[0].name}.ndim == {subject.inputs[0].array.ndim}",
    )
    return best if (stated := subject.written["where"]) is None else f"({stated}) and {best}"


def _candidates(lengths: Mapping[str, int]) -> Iterator[str]:
    for name, length in lengths.items():
        yield f"{name} == {length}"
        yield from (f"{name} % {step} == 0" for step in (2, 3, 4, 8, 16, 32, 64, 128))
        yield from (f"{name} >= {least}" for least in (*range(1, 10), 16, 32, 64))
        yield from (f"{name} <= {most}" for most in (length, 64, 128, 256, 512, 1024, 2048, 4096))
    for first, second in combinations(lengths, 2):
        yield from (f"{first} {relation} {second}" for relation in ("==", "<=", ">="))
        yield from (f"{first} % {second} == 0", f"{second} % {first} == 0")
