"""The command line. Each command is the function `command` of the module with its name."""

import io
import os
import pkgutil
import sys
from importlib import import_module

from optest._base.errors import UsageError
from optest._base.process import collect_less_often, keep_memory_warm
from optest._base.version import __version__


def main() -> None:
    # Workers are processes, and the oracle's arrays are too small for BLAS threads to pay.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:] == ["--version"]:
        print(f"optest {__version__}")
        return
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack ±, or a letter in a backend's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    keep_memory_warm()
    collect_less_often()
    import typer

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)
    app.callback(help="A conformance harness for tensor operators.")(lambda: None)
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
    for name in [name for name in names if [name] == sys.argv[1:2]] or names:  # Import only what will run.
        app.command(name)(import_module(f"{__name__}.{name}").command)
    try:
        app(prog_name="optest")
    except UsageError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except Exception:
        sys.excepthook(*sys.exc_info())
        print("This is a fault in optest, not a verdict on the backend.", file=sys.stderr)
        sys.exit(2)
