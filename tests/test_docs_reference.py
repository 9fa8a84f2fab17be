"""The reference pages say what the code does today."""

import pkgutil
import re
from importlib import import_module
from pathlib import Path

import pytest
import typer

import optest._cli
from optest._spec.catalogue import Catalogue
from optest._tools.authoring.op_reference import op_reference
from optest._tools.authoring.schema import spec_schema
from optest._tools.op_sets import op_sets

DOCS = Path(__file__).parents[1] / "docs"
COMMANDS = [m.name for m in pkgutil.iter_modules(optest._cli.__path__) if not m.name.startswith("_")]


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def test_the_op_reference_is_current():
    pages = {path: page(path) for path in ["ops.md", *(f"ops/{file.name}" for file in DOCS.glob("ops/*"))]}
    is_current = pages == op_reference()
    assert is_current, "run: python -m optest._tools.authoring.op_reference docs"


def test_the_readme_counts_the_ops():
    readme = " ".join(page("../README.md").split())
    assert f"specs for {len(Catalogue().names)} ops" in readme
    for op_set in op_sets().values():
        assert f"{len(op_set.specified)} of the {len(op_set.ops)}" in readme


@pytest.mark.parametrize("name", COMMANDS)
def test_the_command_reference_has_every_option_and_no_other(name):
    app = typer.Typer(add_completion=False)
    app.command()(import_module(f"optest._cli.{name}").command)
    parameters = [p for p in typer.main.get_command(app).params if not getattr(p, "hidden", False)]
    options = {word for parameter in parameters for word in parameter.opts if word.startswith("-")}
    section = page("commands.md").partition(f"\n## optest {name}\n")[2].partition("\n## ")[0]
    assert section, f"docs/commands.md has no section for optest {name}"
    first_cells = " ".join(re.findall(r"^\| (`.*?`) \|", section, re.MULTILINE))
    assert set(re.findall(r"`(-[\w-]+)", first_cells)) == options


def test_the_format_reference_has_every_key():
    def keys(schema):
        if isinstance(schema, dict):
            yield from schema["properties"] if schema.get("additionalProperties") is False else ()
        for part in (
            schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ()
        ):
            yield from keys(part)

    text = page("spec-format.md") + page("budgets.md")
    assert [key for key in keys(spec_schema()) if not re.search(rf"`{{?{key}\b", text)] == []
