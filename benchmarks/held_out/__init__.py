"""Faulty kernels that were written without sight of the planner. Tune no plan on them."""

import pkgutil
from importlib import import_module

from ._entries import FAULTS

for _family in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_family.name}")

# Standard effort was changed to catch these, so they are tests and count in no figure.
_SEEN = {
    "AddmmVectorPathReadsAddendAtBetaZero",
    "ConcatTakesLayoutFromFirstInput",
    "InterpolateRecomputesStepFromSizes",
    "MaxPoolChannelVectorsDropNan",
    "PowGradientMasksZeroBase",
    "TransposeStoresTilesInReadOrder",
}
SEEN = [fault for fault in FAULTS if fault.name in _SEEN]
UNSEEN = [fault for fault in FAULTS if fault.name not in _SEEN]
