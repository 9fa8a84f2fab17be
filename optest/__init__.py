"""A conformance harness for tensor operators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optest import init
    from optest._backend.api import Backend
    from optest._backend.loading import load_backend
    from optest._errors import Unsupported
    from optest._testing import OpTest, check
    from optest._values import AnyOf, Ragged, RowSparse, Saved

__version__ = "0.1.0"
__all__ = [
    "AnyOf",
    "Backend",
    "OpTest",
    "Ragged",
    "RowSparse",
    "Saved",
    "Unsupported",
    "check",
    "init",
    "load_backend",
]

# pytest imports this package in every project where it is installed, so names load on first use.
_HOMES = {
    "AnyOf": "_values",
    "Backend": "_backend.api",
    "OpTest": "_testing",
    "Ragged": "_values",
    "RowSparse": "_values",
    "Saved": "_values",
    "Unsupported": "_errors",
    "check": "_testing",
    "load_backend": "_backend.loading",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'optest' has no attribute {name!r}")
    if name == "init":
        return import_module("optest.init")
    globals()[name] = getattr(import_module(f"optest.{_HOMES[name]}"), name)
    return globals()[name]
