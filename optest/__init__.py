"""A conformance harness for tensor operators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from optest._base.version import __version__ as __version__

if TYPE_CHECKING:
    from optest import init
    from optest._api.check import check
    from optest._api.op_test import OpTest
    from optest._backend.api import Backend
    from optest._backend.lookup import load_backend
    from optest._base.errors import Unsupported
    from optest._base.operands import AnyOf, Ragged, RowSparse, Saved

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
    "AnyOf": "_base.operands",
    "Backend": "_backend.api",
    "OpTest": "_api.op_test",
    "Ragged": "_base.operands",
    "RowSparse": "_base.operands",
    "Saved": "_base.operands",
    "Unsupported": "_base.errors",
    "check": "_api.check",
    "load_backend": "_backend.lookup",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'optest' has no attribute {name!r}")
    if name == "init":
        return import_module("optest.init")
    globals()[name] = getattr(import_module(f"optest.{_HOMES[name]}"), name)
    return globals()[name]
