"""Checks. Each module whose name has no leading underscore is one, with two functions:

`applies(recipe, dtype)` says whether a case has this check, and
`begin(oracle, target)` submits its calls and returns the function that then gives the Verdict.
Either step may raise Decided with the verdict instead.
"""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType


@cache
def all_checks() -> dict[str, ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    names.sort(key=lambda name: name != "output")
    return {name: import_module(f"{__name__}.{name}") for name in names}
