"""Keeping long rows away from extents whose cost grows with their square, as attention's length does."""

import math
import tracemalloc
from contextlib import suppress

import numpy as np

from optest._base.dtypes import widen
from optest._base.errors import SpecFault
from optest._base.operands import map_operands
from optest._cases.generated import GeneratedCase
from optest._cases.sizes import Size, Sizer

_PROBE, _CAP = 512, 257


def quadratic_caps(sizer: Sizer) -> dict[str, int]:
    """Bounds for the unbounded extents at whose length n the reference takes n² bytes or more."""
    space = sizer.space
    if space.is_error or space.spec.elementwise or not space.spec.reference:
        return {}
    bounds = {name: space.bounds(name) for name in space.extents}
    unbounded = [name for name, (least, most) in bounds.items() if most == math.inf and least <= _CAP]
    return {name: _CAP for name in unbounded if _is_quadratic(sizer, name)}


def _is_quadratic(sizer: Sizer, extent: str) -> bool:
    _peak(sizer, extent, 2)  # The first call may import things.
    large = _peak(sizer, extent, _PROBE)
    return large > _PROBE**2 and large > 3 * _peak(sizer, extent, _PROBE // 2) > 0


def _peak(sizer: Sizer, extent: str, length: int) -> int:
    """The bytes that the reference allocates."""
    spec = sizer.space.spec
    with suppress(SpecFault), np.errstate(all="ignore"):
        if recipe := sizer.stretched(Size(extent, length)):
            case = GeneratedCase(recipe, (recipe.entry.dtypes or spec.dtypes)[0], 0).load()
            inputs = list(map_operands(widen, case.inputs).values())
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
