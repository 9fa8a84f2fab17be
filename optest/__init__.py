"""A conformance harness for tensor operators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from optest._base.version import __version__ as __version__

if TYPE_CHECKING:
    from optest import init as init
    from optest._api.check import check as check
    from optest._api.matches import assert_matches as assert_matches
    from optest._api.trace import trace as trace
    from optest._backend.api import Backend as Backend
    from optest._backend.lookup import load_backend as load_backend
    from optest._base.errors import Unsupported as Unsupported
    from optest._base.operands import AnyOf as AnyOf
    from optest._base.operands import Ragged as Ragged
    from optest._base.operands import RowSparse as RowSparse
    from optest._base.operands import Saved as Saved
    from optest._oracle.closeness import close as close
    from optest.paddle._op_test import OpTest as OpTest

# pytest imports this package in every project where it is installed, so names load on first use.
_HOMES = {
    "AnyOf": "_base.operands",
    "Backend": "_backend.api",
    "OpTest": "paddle._op_test",
    "Ragged": "_base.operands",
    "RowSparse": "_base.operands",
    "Saved": "_base.operands",
    "Unsupported": "_base.errors",
    "assert_matches": "_api.matches",
    "check": "_api.check",
    "close": "_oracle.closeness",
    "load_backend": "_backend.lookup",
    "trace": "_api.trace",
}
__all__ = ["init", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'optest' has no attribute {name!r}")
    if name == "init":
        return import_module("optest.init")
    globals()[name] = getattr(import_module(f"optest.{_HOMES[name]}"), name)
    return globals()[name]
