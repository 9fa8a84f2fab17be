"""A module for each family, with its ops' argument rules and the kernels that NumPy and CuPy share.

Kernels take the array namespace `xp` first. They keep to what both libraries have, and read a value on the
host only to choose a branch. Numba loads these modules for their rules, so they import no optional library.
"""

from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any


class Namespace:
    """An array library, with its special functions as `.special`. Neither is imported until it is used."""

    def __init__(self, arrays: str, special: str, load: Callable[[str], Any] = import_module) -> None:
        self._arrays, self._special, self._load = arrays, special, load

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, getattr(self._load(self._arrays), name))
        return getattr(self, name)

    @cached_property
    def special(self) -> Any:
        return self._load(self._special)
