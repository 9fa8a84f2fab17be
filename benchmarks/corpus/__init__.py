"""Faulty kernels, each beside its correct twin. docs/audit.md says how to add one."""

import pkgutil
from importlib import import_module

from ._entries import CLASSES, FAULTS, MODELS, OFFSET_LIMIT, Fault, Kernel
from ._planted import planted
from ._running import by_twin, first_failures, running
from ._triggers import TRIGGERS

for _family in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_family.name}")

__all__ = [
    "CLASSES",
    "FAULTS",
    "MODELS",
    "OFFSET_LIMIT",
    "TRIGGERS",
    "Fault",
    "Kernel",
    "by_twin",
    "first_failures",
    "planted",
    "running",
]
