"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

_WHAT, HOW, GATE, _OUTPUT = "What to run", "How to run it", "What counts as failure", "Output"


def option(panel: str, text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel)


def what(text: str, metavar: str | None = None, *names: str) -> Any:
    return option(_WHAT, text, metavar, *names)


def output(text: str, metavar: str = "FILE", *names: str) -> Any:
    return option(_OUTPUT, text, metavar, *names)


Backends = Annotated[
    list[str], what("A name, file.py or package.module, with :object. numpy if absent.", "B")
]
Ops = Annotated[list[str], what("Only these ops.", "GLOB")]
Cases = Annotated[list[str], what("Only these cases.", "ID")]
Dtypes = Annotated[list[str], what("Only these dtypes.", "D")]
Checks = Annotated[list[str], what("Only these checks, such as output, grad, jvp or grad2.", "C")]
Specs = Annotated[list[str], what("More spec files or folders.", "PATH")]
Seed = Annotated[int, what("Decides the data of every case.", "N")]
Effort = Annotated[str, what("quick, standard or deep.", "LEVEL")]
Workers = Annotated[str, option(HOW, "Local worker processes, or auto.", "WORKERS", "-n")]
WaiverFiles = Annotated[
    list[str], option(GATE, "Files of known failures, or an adapter's name for its own.", "FILE")
]
Label = Annotated[str | None, output("Names this run in merged reports.", "TEXT")]
Json = Annotated[Path | None, output("Write every result.")]
Junit = Annotated[Path | None, output("Write JUnit XML.")]
ResultFiles = Annotated[list[Path], typer.Argument(help="Files of optest run --json, or folders of them.")]
