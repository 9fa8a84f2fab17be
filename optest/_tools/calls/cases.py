"""The generated cases of a call."""

import math
from contextlib import suppress

from optest._base.dtypes import DTYPES
from optest._base.errors import UsageError
from optest._cases.domain import EVERYTHING, Domain
from optest._cases.entries import sizers_of
from optest._cases.generated import GeneratedCase
from optest._cases.ids import recipe_from
from optest._cases.plan import NoSuchCall, plan
from optest._cases.recipe import Recipe
from optest._cases.space import Invalid, Space
from optest._tools.calls.subject import Subject

_MOST_PAIRS = 1 << 18  # Such as the scores of attention, which no input's size shows.


def cases_of(subject: Subject, effort: str, domain: Domain) -> list[GeneratedCase]:
    """The quick plan comes first, since it holds a little of everything."""
    spec, dtype = subject.spec, subject.dtype.name
    try:
        plans = [plan(spec, dtype, one, 0, domain) for one in dict.fromkeys(["quick", effort])]
    except NoSuchCall as error:
        where = subject.written["where"]
        raise UsageError(f"no shapes were found that meet where={where!r}" if where else str(error)) from None
    space = sizers_of(spec, spec.cases, DTYPES[dtype].kind, EVERYTHING)[0].space
    cases = (
        GeneratedCase(_affordable(case.recipe, space, domain), dtype, 0) for own in plans for case in own
    )
    return list({case.id: case for case in cases}.values())


def _affordable(recipe: Recipe, space: Space, domain: Domain) -> Recipe:
    """With a shorter batch, where an extent whose cost grows with its square is long."""
    lengths = {name: one for name, one in recipe.extents.items() if isinstance(one, int)}
    square = max((lengths[name] for name in space.caps if name in lengths), default=0)
    batch = max(lengths.keys() - space.caps.keys(), key=lambda name: (lengths[name], name), default=None)
    if (
        batch is None
        or square < 64
        or lengths[batch] < 4
        or math.prod(lengths.values()) * square <= _MOST_PAIRS
    ):
        return recipe
    parts = dict(part.split("=", 1) for part in recipe.label.split(","))
    with suppress(Invalid):
        shorter = recipe_from(space, parts | {batch: str(lengths[batch] // 2)})
        if domain.takes(space.spec, shorter.shapes, shorter.attrs):
            return _affordable(shorter, space, domain)
    return recipe
