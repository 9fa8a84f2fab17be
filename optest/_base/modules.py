"""Importing users' Python files and modules."""

import hashlib
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any


def import_file(path: Path) -> ModuleType:
    """Import a file once. Like a script, it can import its neighbours."""
    path = path.resolve()
    # The name is stable across processes because Numba's disk cache records it.
    name = f"_optest_{path.stem}_{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}".replace(".", "_")
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path, loader=_AssertingLoader(name, str(path)))
        assert spec and spec.loader
        if not (path.parent / "__init__.py").exists():
            _search_last(path.parent)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def import_module(name: str) -> ModuleType:
    """Import a module that is installed or in the working directory."""
    _search_last(Path.cwd())
    return importlib.import_module(name)


def keeping_asserts() -> AbstractContextManager[None]:
    """What is imported inside keeps its `assert` statements, which Python's -O would drop."""
    return _asserting_imports() if sys.flags.optimize else nullcontext()


def has_lost_asserts(function: Any) -> bool:
    home = getattr(inspect.unwrap(function), "__globals__", {})
    return bool(sys.flags.optimize) and not isinstance(home.get("__loader__"), _AssertingLoader)


class _AssertingLoader(SourceFileLoader):
    """It also skips the bytecode cache, which misses an edit that keeps a file's size and second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True, optimize=0)


class _AssertingFinder(PathFinder):
    @classmethod
    def find_spec(cls, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = super().find_spec(fullname, path, target)
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = _AssertingLoader(fullname, spec.loader.path)
        return spec


@contextmanager
def _asserting_imports() -> Iterator[None]:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _AssertingFinder)
    try:
        yield
    finally:
        sys.meta_path.remove(_AssertingFinder)


def _search_last(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
