"""Cases that are large in every extent at once, but of which a sample can still be judged."""

import math
from collections.abc import Iterator

import numpy as np

from optest._base.dtypes import DTYPES, FLOATS
from optest._base.errors import SpecFault
from optest._base.operands import arrays_of
from optest._cases import fast_paths
from optest._cases.domain import Domain
from optest._cases.entries import sizers_of
from optest._cases.generated import GeneratedCase
from optest._cases.plan import literal_cases
from optest._cases.recipe import Recipe
from optest._cases.sizes import SIZE, Sizer
from optest._cases.space import Invalid
from optest._oracle.oracle import Oracle
from optest._oracle.reference import plain
from optest._oracle.rows import independent_rows
from optest._spec.model import LEADING, Spec

MOST_BYTES = 1 << 28  # In all of a call's inputs and outputs.
MOST_JUDGED = 1 << 22  # Elements of the same, in the sample.
# The product of all the extents. For floats it is divided by their bytes; integers seldom have a BLAS.
_MOST_WORK, _MOST_INTEGER_WORK, _MOST_JUDGED_WORK = 1 << 38, 1 << 30, 1 << 26
_LONGEST, _LONG, _FEW_ROWS = 14_336, 4096, 8
_UNEQUAL = (5, 7, 11, 13, 6, 9, 10)


def big_cases(spec: Spec, dtype: str, seed: int, domain: Domain) -> list[GeneratedCase]:
    if not spec.reference or spec.random:
        return []
    benches, entries = (
        [one for one in own if dtype in (one.dtypes or spec.dtypes)] for own in (spec.bench, spec.free_cases)
    )
    cases = [case for entry in benches for case in literal_cases(spec, entry, dtype, seed, domain)]
    for sizer in sizers_of(spec, entries, DTYPES[dtype].data_kind, domain)[:1]:
        cases += [GeneratedCase(recipe, dtype, seed) for recipe in _Growth(sizer, dtype).recipes()]
    return list({case.id: case for case in cases}.values())


class _Growth:
    """How an entry's tensors grow with its extents, learnt from small calls of the reference."""

    def __init__(self, sizer: Sizer, dtype: str) -> None:
        self.sizer, self.space, self.dtype = sizer, sizer.space, dtype
        self.rank = int(LEADING in fast_paths.tileable(self.space))
        order = [*fast_paths.tileable(self.space), *fast_paths.depths(self.space), *self.space.extents]
        self.names = [name for name in dict.fromkeys(order) if name != LEADING or self.rank]
        size, has_windows = (
            DTYPES[dtype].host.itemsize,
            any(fast_paths.is_window(self.space, name) for name in self.names),
        )
        # Kernels unfold windows into copies, and widen narrow types.
        self.most_elements = MOST_BYTES // max(size, 2) // (4 if has_windows else 1)
        self.most_work = _MOST_WORK // size if dtype in FLOATS else _MOST_INTEGER_WORK
        self.small = {
            name: self._within(name, _UNEQUAL[at % len(_UNEQUAL)]) for at, name in enumerate(self.names)
        }

    def recipes(self) -> Iterator[Recipe]:
        """Each of three inner extents in turn is the longest. The last of several cases has ragged tiles."""
        if not (small := self._oracle(self.small)):
            return
        found = independent_rows(small.case, _FEW_ROWS)
        places = {place for rows in found for place in rows.inputs}
        axes = [
            (label, *axis) for label, array in small.case.arrays.items() for axis in enumerate(array.shape)
        ]
        tied = {length for label, axis, length in axes if (label, axis) not in places}
        free = {rows.length for rows in found} - tied
        self.independent = {name for name in self.names if self.small[name] in free}
        self.outputs = _output_elements(small)
        doubled = {name: self._oracle(self.small | {name: 2 * self.small[name]}) for name in self.names}
        self.powers = {
            name: math.log2(_output_elements(one) / self.outputs) for name, one in doubled.items() if one
        }
        leaders = self.names[: min(len(fast_paths.tileable(self.space)), 3) or 1]
        for leader in leaders:
            lengths = self._grown(leader)
            if leader == leaders[-1] != leaders[0]:
                lengths = {name: length - 3 if length > 64 else length for name, length in lengths.items()}
            size = self._dims(lengths)._replace(length=MOST_BYTES)
            if recipe := self.sizer.solve({SIZE: size}):
                yield recipe

    def _grown(self, leader: str) -> dict[str, int]:
        lengths = {
            name: self._within(name, 3 if fast_paths.is_window(self.space, name) else 1)
            for name in self.names
        }
        lengths[leader] = self._within(leader, _LONGEST // 2048)
        growing = [name for name in self.names if not fast_paths.is_window(self.space, name)]
        # The leader keeps ahead. Only where all are long and there is still room does it go further.
        for most in (256, _LONG, math.inf):
            was = None
            while lengths != was:
                was = dict(lengths)
                for name in sorted(growing, key=lambda name: name != leader):
                    limit = min(
                        max(most, _LONGEST) if name == leader else min(most, _LONG),
                        self.space.bounds(name)[1],
                    )
                    longer = lengths | {name: 2 * lengths[name]}
                    lengths = longer if longer[name] <= limit and self._fits(longer) else lengths
        return lengths

    def _fits(self, lengths: dict[str, int]) -> bool:
        sample = lengths | {name: min(lengths[name], _FEW_ROWS) for name in self.independent}
        return (
            self._elements(lengths) <= self.most_elements
            and self._elements(sample) <= MOST_JUDGED
            and math.prod(lengths.values()) <= self.most_work
            and math.prod(sample.values()) <= _MOST_JUDGED_WORK
        )

    def _elements(self, lengths: dict[str, int]) -> float:
        if not (recipe := self._recipe(lengths)) or recipe.elements > MOST_BYTES // 4:
            return math.inf
        outputs = self.outputs * math.prod(
            (lengths[name] / self.small[name]) ** power for name, power in self.powers.items()
        )
        return outputs + sum(math.prod(shape) for shapes in recipe.shapes.values() for shape in shapes)

    def _within(self, name: str, length: int) -> int:
        least, most = self.space.bounds(name)
        return int(min(max(length, least), most))

    def _dims(self, lengths: dict[str, int]) -> fast_paths.Dims:
        return fast_paths.dims(dict.fromkeys(self.space.extents, 1) | lengths, self.rank)

    def _recipe(self, lengths: dict[str, int]) -> Recipe | None:
        try:
            return self.space.recipe({}, dict(self._dims(lengths).lengths))
        except Invalid:
            return None

    def _oracle(self, lengths: dict[str, int]) -> Oracle | None:
        """One whose reference has answered."""
        if not (recipe := self._recipe(lengths)):
            return None
        oracle = Oracle(GeneratedCase(recipe, self.dtype, 0))
        try:
            with np.errstate(all="ignore"):
                return oracle if oracle.answers else None
        except SpecFault:
            return None


def _output_elements(oracle: Oracle) -> int:
    return max(sum(plain(answer).size for answer in arrays_of(oracle.answers).values()), 1)
