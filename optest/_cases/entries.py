"""Which entries of a spec a plan is made from, each with what chooses its extents."""

import itertools
from collections.abc import Iterator

from optest._base.yaml_files import FileErrors
from optest._cases.domain import Domain
from optest._cases.fitted import FittedSizer
from optest._cases.growth import quadratic_caps
from optest._cases.recipe import ABSENT
from optest._cases.sizes import Sizer
from optest._cases.space import VALUES, Row, Space
from optest._spec.catalogue import BUILTIN_FOLDER
from optest._spec.model import CaseSpec, Spec


def sizers_of(spec: Spec, entries: list[CaseSpec], kind: str, domain: Domain) -> list[Sizer]:
    """One for each entry that has a call in the domain, the most general first."""
    spaces = [space for entry in entries if (space := Space(spec, entry, kind)).keep_to(domain.dtypes)]
    if all(space.is_error for space in spaces):  # Each case then says which dtype the kernel has to name.
        spaces = [Space(spec, entry, kind) for entry in entries]
    sizers = sorted(map(_started, spaces), key=_precedence)
    if BUILTIN_FOLDER not in spec.place.file.parents:
        for sizer in sizers:
            sizer.space.caps = quadratic_caps(sizer)
    return [narrowed for sizer in sizers if (narrowed := _narrowed(sizer, domain))]


def _narrowed(sizer: Sizer, domain: Domain) -> Sizer | None:
    """An error case stays as it is written, or else is left out."""
    space = sizer.space
    if space.is_error and sizer.known:
        return sizer if domain.takes(space.spec, sizer.known.shapes, sizer.known.attrs) else None
    if space.is_drawn:
        space.offered[VALUES] = [name for name in space.levels[VALUES] if name in domain.values]
    if not (space.offered[VALUES] and domain.where):
        return sizer if space.offered[VALUES] else None
    fitted = FittedSizer(sizer, domain)
    return fitted if fitted.start([{}, *itertools.islice(option_rows(space), 12)]) else None


def _precedence(sizer: Sizer) -> tuple[bool, int, int]:
    """Entries with free extents lead, as written; failing those, a literal one of handy size."""
    assert sizer.known
    if sizer.space.extents:
        return sizer.space.is_error, 0, 0
    is_bound = len(sizer.space.levels[VALUES]) == 1
    return sizer.space.is_error, 2 if is_bound else 1, abs(sizer.known.elements.bit_length() - 8)


def _started(space: Space) -> Sizer:
    sizer = Sizer(space)
    if sizer.solve({}, patient=True):
        return sizer
    objection = sizer.objection
    if not any(sizer.solve(row) for row in itertools.islice(option_rows(space), 200)):
        place = getattr(space.entry.where, "place", None) or space.entry.place
        raise FileErrors([(place, f"case {space.entry.name!r} cannot be made: {objection}")])
    return sizer


def option_rows(space: Space) -> Iterator[Row]:
    """Rows that move one option, then two, from the defaults."""
    options = [choice for choice in space.choices("layout") if choice[1] == ABSENT] + space.choices("attr")
    for count in (1, 2):
        yield from map(dict, itertools.combinations(options, count))
