"""Importing users' Python files and modules."""

import hashlib
import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType


def import_file(path: Path) -> ModuleType:
    """Import a file once. Like a script, it can import its neighbours."""
    path = path.resolve()
    # The name is stable across processes because Numba's disk cache records it.
    name = f"_optest_{path.stem}_{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}".replace(".", "_")
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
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


def _search_last(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
