"""The generated cases of a call."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress

from optest._base.dtypes import DTYPES
from optest._base.errors import UsageError
from optest._cases.domain import EVERYTHING, Domain
from optest._cases.entries import sizers_of
from optest._cases.generated import GeneratedCase
from optest._cases.ids import recipe_from
from optest._cases.plan import NoSuchCall, plan
from optest._cases.recipe import Recipe
from optest._cases.space import VALUES, Invalid, Space
from optest._spec.model import LEADING
from optest._tools.calls.subject import Subject

_LONGER = (259, 1027)  # Past the caps, and no multiple of a block.
_MOST_PAIRS = 1 << 18  # Such as the scores of attention, which no input's size shows.


def cases_of(subject: Subject, effort: str, domain: Domain) -> list[GeneratedCase]:
    spec, dtype = subject.spec, subject.dtype.name
    space = sizers_of(spec, spec.cases, DTYPES[dtype].data_kind, EVERYTHING)[0].space
    planned = _planned(subject, effort, domain, space.caps)
    recipes = [_affordable(recipe, space, domain) for recipe in planned]
    recipes += _past_caps(planned[0], space, domain, _LONGER[:1] if effort == "quick" else _LONGER)
    return list({recipe.label: GeneratedCase(recipe, dtype, 0) for recipe in recipes}.values())


def _planned(subject: Subject, effort: str, domain: Domain, caps: dict[str, int]) -> list[Recipe]:
    """A costly extent's cap gives way to a `where` that no shorter length meets."""
    spec, where = subject.spec, subject.written["where"]
    for most in (None, *_LONGER) if caps else [None]:
        spec.extents |= {name: (spec.extents.get(name, [0])[0], most) for name in caps if most}
        try:
            return [case.recipe for case in plan(spec, subject.dtype.name, effort, 0, domain)]
        except NoSuchCall as error:
            cause = f"no shapes were found that meet where={where!r}" if where else str(error)
    raise UsageError(cause)


def _past_caps(first: Recipe, capped: Space, domain: Domain, lengths: Sequence[int]) -> Iterator[Recipe]:
    """A few plain cases in which a costly extent spans several of a kernel's blocks."""
    space = Space(capped.spec, capped.entry, DTYPES[capped.spec.dtypes[0]].data_kind)
    for name, least in itertools.product([one for one in capped.caps if one != LEADING], lengths):
        for length in range(least, 2 * least):
            with suppress(Invalid):
                recipe = space.recipe({VALUES: first.values}, first.extents | {name: length})
                if domain.takes(space.spec, recipe.shapes, recipe.attrs):
                    yield recipe
                    break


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
