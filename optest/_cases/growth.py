"""Keeping long rows away from extents that cost their square, as attention's length does, or a loop."""

import math
import tracemalloc
from contextlib import suppress
from typing import Any

import numpy as np

from optest._base.dtypes import widen
from optest._base.errors import SpecFault
from optest._base.operands import map_operands
from optest._cases.case import Case
from optest._cases.generated import GeneratedCase
from optest._cases.sizes import Size, Sizer
from optest._trace.array import Trace

_PROBE, _CAP, _MOST_STEPPED = 512, 257, 65


def quadratic_caps(sizer: Sizer) -> dict[str, int]:
    """Bounds for the unbounded extents at whose length n the reference takes n² bytes or more."""
    space = sizer.space
    if space.is_error or space.spec.elementwise or not space.spec.reference:
        return {}
    bounds = {name: space.bounds(name) for name in space.extents}
    unbounded = [name for name, (least, most) in bounds.items() if most == math.inf and least <= _CAP]
    stepped = [name for name in unbounded if space.spec.reference.is_formula and _is_stepped(sizer, name)]
    quadratic = [name for name in unbounded if name not in stepped and _is_quadratic(sizer, name)]
    return dict.fromkeys(quadratic, _CAP) | {name: max(_MOST_STEPPED, bounds[name][0]) for name in stepped}


def _is_stepped(sizer: Sizer, extent: str) -> bool:
    """Whether the reference loops over it, as a recurrence does."""
    counts = []
    for length in (16, 32):
        with suppress(SpecFault), np.errstate(all="ignore"):
            if case := _stretched(sizer, extent, length):
                case.spec.reference(_traced(case, trace := Trace()), case.attrs, case.extras)
                counts.append(trace.steps)
    return len(counts) == 2 and counts[1] - counts[0] >= 16


def _stretched(sizer: Sizer, extent: str, length: int) -> Case | None:
    if not (recipe := sizer.stretched(Size(extent, length))):
        return None
    return GeneratedCase(recipe, (recipe.entry.dtypes or recipe.spec.dtypes)[0], 0).load()


def _traced(case: Case, trace: Trace) -> list[Any]:
    return list(map_operands(lambda one: trace.input(widen(one), one.dtype, False), case.inputs).values())


def _is_quadratic(sizer: Sizer, extent: str) -> bool:
    _peak(sizer, extent, 2)  # The first call may import things.
    large = _peak(sizer, extent, _PROBE)
    return large > _PROBE**2 and large > 3 * _peak(sizer, extent, _PROBE // 2) > 0


def _peak(sizer: Sizer, extent: str, length: int) -> int:
    """The bytes that the reference allocates."""
    spec = sizer.space.spec
    with suppress(SpecFault), np.errstate(all="ignore"):
        if case := _stretched(sizer, extent, length):
            inputs = list(map_operands(widen, case.inputs).values())
            if spec.reference.arrays != "numpy":  # That library's own memory would not show.
                inputs = _traced(case, Trace())
            was_tracing = tracemalloc.is_tracing()
            tracemalloc.start()
            try:
                tracemalloc.reset_peak()
                before = tracemalloc.get_traced_memory()[0]
                spec.reference(inputs, case.attrs, case.extras)
                return tracemalloc.get_traced_memory()[1] - before
            finally:
                if not was_tracing:
                    tracemalloc.stop()
    return 0
