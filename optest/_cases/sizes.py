"""Choosing extents: one is set to a length that matters, and the rest stay small and unequal."""

import math
import random
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from optest._base.errors import SpecFault
from optest._base.layouts import CONTIGUOUS, RANKS
from optest._cases.generated import is_answered
from optest._cases.recipe import ABSENT, COTANGENT, Recipe
from optest._cases.space import VALUES, Extents, Factor, Invalid, Row, Space
from optest._spec.expressions import Expression
from optest._spec.model import LEADING

SIZE: Factor = ("size", "")
DEPTH: Factor = ("depth", "")  # The number of extents in `...`, beside a size that is about a length.
LONG = 1024
_ELEMENTS = 300_000  # A stretched case may not pass this, unless its one long extent does.
_TRIES, _TRIES_FOR_FIRST = 10, 3000
_MULTIPLES = (2, 3, 4, 8, 16, 32, 64, 128, 256)


class Size(NamedTuple):
    extent: str  # Or one of the three below.
    length: int


SMALL = Size("<small>", 0)
ONES = Size("<ones>", 1)
RANK = "<rank>"  # The number of extents in `...`.


class Dims(NamedTuple):
    """Lengths for several extents at once. They are those of the axes: in `h + 4`, h makes up the rest."""

    lengths: tuple[tuple[Any, Any], ...]
    extent: str = "<dims>"
    length: int = 64  # The other extents are chosen as they are beside this one.


class Sizer:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.known: Recipe | None = None  # The first valid case, to vary where small guesses fail.
        self.objection = ""
        self._answered: dict[str, bool] = {}

    @cached_property
    def main_extent(self) -> str | None:
        """The last one in the first input that has any: where rows, tails and vector loops are."""
        for tensor in (item for items in self.space.tensors.values() for item in items):
            for pattern in reversed(tensor.shape or []):
                names = [LEADING] if pattern == LEADING else getattr(pattern, "names", ())
                for name in reversed(names):
                    least, most = self.space.bounds(name)
                    if name in self.space.extents and most > max(least, 8):
                        return name
        return self.space.extents[-1] if self.space.extents else None

    def solve(self, row: Row, patient: bool = False) -> Recipe | None:
        """A valid case for these choices, with shapes that show its layouts if any do."""
        size = row.get(SIZE, SMALL)
        if (usual := self.space.offered[VALUES][0]) != self.space.levels[VALUES][0]:
            row = {VALUES: usual} | row
        if size.extent in self.space.extents and size.length < self.space.bounds(size.extent)[0]:
            return None
        views = [name for (kind, name), level in row.items() if kind == "layout" and level != CONTIGUOUS]
        best: Recipe | None = None
        tried: list[dict[str, Any]] = []
        for extents in self._candidates(row, size, patient):
            if extents in tried[-_TRIES:]:
                continue
            if best and len(tried) >= _TRIES:
                break
            tried.append(extents)
            try:
                recipe = self.space.recipe(row, extents)
            except Invalid as error:
                self.objection = str(error)
                continue
            if self.known and recipe.elements > max(_ELEMENTS, 3 * size.length, 4 * self.known.elements):
                continue
            if best is None or len(recipe.layouts) > len(best.layouts):
                best = recipe
            if len(best.layouts) == len(views):
                break
        best = best if best and self.is_sound(best) else None
        self.known = self.known or best
        return best

    def limits(self) -> Iterator[Size]:
        """The lengths at which a kernel's own limits lie."""
        return iter(())

    def is_sound(self, recipe: Recipe) -> bool:
        if recipe.is_beyond_spec and (call := repr((recipe.shapes, recipe.attrs))) not in self._answered:
            self._answered[call] = is_answered(recipe)
        return not recipe.is_beyond_spec or self._answered[call]

    def stretched(self, size: Size) -> Recipe | None:
        """The first valid case with one extent changed, if that is valid too."""
        assert self.known
        try:
            return self.space.recipe({}, self._fixed(self.known.extents, size))
        except Invalid:
            return None

    def _candidates(self, row: Row, size: Size | Dims, patient: bool) -> Iterator[dict[str, Any]]:
        if not self.space.extents:
            yield self._fixed({}, size)
            return
        rng = random.Random(repr(sorted(row.items(), key=lambda item: item[0])))
        for attempt in range(_TRIES):
            yield self._fixed(self._small(row, size, rng, attempt), size)
        if isinstance(size, Dims):
            return
        if self.known and size != ONES:
            yield self._fixed(self.known.extents, size)
            for multiple in _MULTIPLES if size.length > 1 and size.extent != RANK else ():
                rounded_up = size._replace(length=size.length + -size.length % multiple)
                yield self._fixed(self.known.extents, rounded_up)
        if patient or size != ONES:
            for _ in range(_TRIES_FOR_FIRST if patient else 2 * _TRIES):
                yield self._fixed(self._wide(rng, 9 if patient else 4), size)

    def _small(self, row: Row, size: Size | Dims, rng: random.Random, attempt: int) -> dict[str, Any]:
        names = [name for name in self.space.extents if name != LEADING]
        layouts = {level for (kind, _), level in row.items() if kind == "layout"} - {CONTIGUOUS, ABSENT}
        rank = self._leading_rank(row, size, rng, attempt)
        count = len(names) + rank
        if size == ONES or (size.length > 16 * LONG and not attempt and not layouts):
            lengths = [1] * count
        elif size.length > LONG:
            short = (2, 3) if count <= 2 and size.length < 8 * LONG else (2,)
            lengths = [rng.choice(short) for _ in range(count)]
            lengths = [length if count <= 3 or rng.random() < 0.6 else 1 for length in lengths]
        else:
            lengths = rng.sample(range(2, 6 + attempt // 2), min(count, 4))
            lengths += rng.choices((2, 3), k=max(count - 4, 0))
            rng.shuffle(lengths)
        extents: dict[str, Any] = {name: self._within(name, lengths[at]) for at, name in enumerate(names)}
        extents[LEADING] = tuple(lengths[len(names) :])
        return {name: extents[name] for name in self.space.extents}

    def _leading_rank(self, row: Row, size: Size | Dims, rng: random.Random, attempt: int) -> int:
        if LEADING not in self.space.extents:
            return 0
        if size.extent == RANK:
            return size.length
        if DEPTH in row:
            return row[DEPTH]
        for (kind, name), level in row.items():
            if kind == "layout" and level in RANKS and attempt < _TRIES - 2:
                tensors = self.space.tensors[next(iter(self.space.tensors)) if name == COTANGENT else name]
                if tensors and LEADING in (shape := tensors[0].shape or []):
                    return max(RANKS[level] + 1 - len(shape), 0)
        if attempt:
            return rng.randint(1, 4 if attempt > 3 else 2)
        return 1 if size.length > 32 and len(self.space.extents) > 1 else rng.randint(1, 2)

    def _wide(self, rng: random.Random, bits: int) -> dict[str, Any]:
        def extent(name: str) -> int | tuple[int, ...]:
            if name == LEADING:
                return tuple(rng.choices((2, 3), k=rng.randint(0, 4)))
            scale, kind = 2 ** int(rng.random() * (bits + 1)), rng.random()
            if kind < 1 / 3:
                return self._within(name, scale)
            return self._within(name, 1 + int(rng.random() * (scale if kind < 2 / 3 else 8)))

        return {name: extent(name) for name in self.space.extents}

    def _within(self, name: str, length: int) -> int:
        least, most = self.space.bounds(name)
        return int(min(length if length >= least else least + length - 1, most))

    def _fixed(self, extents: Extents, size: Size | Dims) -> Extents:
        if isinstance(size, Dims):
            extents = extents | dict(size.lengths)
            return extents | {name: self._for_axis(name, extents) for name, _ in size.lengths}
        if size.extent == RANK:
            return extents | {LEADING: (*extents[LEADING], 2, 3, 2, 2)[: size.length]}
        if size.extent not in extents:
            return extents
        most = self.space.bounds(size.extent)[1]
        if size.extent != LEADING:
            return extents | {size.extent: int(min(size.length, most))}
        others = extents[LEADING][1:]
        length = int(min(size.length, most // max(math.prod(others), 1))) if most < math.inf else size.length
        is_row = self.main_extent == LEADING or not size.length
        return extents | {LEADING: (*others, length) if is_row else (length, *others)}

    def _for_axis(self, name: Any, extents: Extents) -> Any:
        """The value at which an axis that adds to this extent has the length that was meant for it."""
        length, attrs = extents[name], {key: attr.default for key, attr in self.space.spec.attrs.items()}
        patterns = [one for own in self.space.tensors.values() for item in own for one in item.shape or ()]
        patterns = [one for one in patterns if isinstance(one, Expression) and name in one.names]
        if patterns and all(one.text != name for one in patterns):
            with suppress(SpecFault):
                axis, longer = (patterns[0](attrs | extents | {name: length + step}) for step in (0, 1))
                if longer - axis == 1 and 2 * length > axis:
                    return int(2 * length - axis)
        return length
