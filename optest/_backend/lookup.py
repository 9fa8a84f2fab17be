"""From the name of a backend to the object."""

import os
import pkgutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import optest.backends
from optest._backend.api import Backend
from optest._base.errors import UsageError, describe_exception, unknown
from optest._base.modules import import_file, import_module


def builtin_names() -> list[str]:
    modules = [module.name for module in pkgutil.iter_modules(optest.backends.__path__)]
    return [name.removesuffix("_backend").replace("_", "-") for name in modules if name.endswith("_backend")]


def shipped_waivers() -> dict[str, Path]:
    """By an adapter's name. A compiled mode, such as `torch-compile`, shares its library's file."""
    folder = Path(optest.backends.__path__[0])
    files = {name: folder / f"{name.partition('-')[0]}_backend" / "waivers.yaml" for name in builtin_names()}
    return {name: file for name, file in files.items() if file.is_file()}


def installed_backends() -> dict[str, Callable[[], Any]]:
    from importlib.metadata import entry_points  # Slow to import, and a built-in name does not need it.

    return {point.name: point.load for point in entry_points(group="optest.backends")}


def load_backend(name: str, *, specs: Iterable[str | os.PathLike[str]] = ()) -> Backend:
    """The backend that a name, `file.py` or `package.module` stands for, with `:object` if not `backend`.

    `specs` adds files or folders of specs to the backend's own, as `--specs` does.
    """
    source, _, attribute = str(name).rpartition(":")
    if not (source and attribute.isidentifier()):
        source, attribute = str(name), "backend"
    try:
        found = _import(source)
    except UsageError:
        raise
    except ModuleNotFoundError as error:
        raise UsageError(f"backend {name} cannot load: {error}") from error
    except (Exception, SystemExit) as error:
        raise UsageError(f"backend {name} cannot load: {describe_exception(error)}") from error
    backend = found if isinstance(found, Backend) else getattr(found, attribute, None)
    if not isinstance(backend, Backend):
        others = [f"{source}:{key}" for key, value in vars(found).items() if isinstance(value, Backend)]
        hint = f"; name one of {', '.join(others)}" if others else ""
        raise UsageError(f"{source} has no optest.Backend called {attribute!r}{hint}")
    if home := getattr(found, "__file__", None):
        backend._specs = [path if path.exists() else Path(home).parent / path for path in backend._specs]
    backend._specs = list(dict.fromkeys([*backend._specs, *map(Path, specs)]))
    backend._home, backend._prepared = found, None
    return backend


def _import(source: str) -> Any:
    if source.endswith(".py"):
        if not Path(source).is_file():
            raise UsageError(f"backend file {source} does not exist")
        return import_file(Path(source))
    if source in builtin_names():
        return import_module(f"optest.backends.{source.replace('-', '_')}_backend")
    installed = installed_backends()
    if source in installed:
        return installed[source]()
    try:
        return import_module(source)
    except ModuleNotFoundError as error:
        if error.name and f"{source}.".startswith(f"{error.name}."):
            raise UsageError(unknown("backend", source, [*builtin_names(), *installed])) from None
        raise
