"""What every built-in spec keeps to."""

import ast
from pathlib import Path

import pytest

from optest._spec.catalogue import Catalogue

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("op", Catalogue().names)
def test_it_is_documented_and_leaves_no_floor_to_the_default(op):
    spec = Catalogue()[op]
    assert spec.op == op
    assert spec.doc
    assert not spec.grad_inputs or spec.accuracy.exact is True or spec.accuracy.grad_floor is not None


@pytest.mark.parametrize(
    ("folder", "other"),
    [("specs", "optest.backends"), ("specs", "optest.init"), ("backends", "optest.specs")],
)
def test_references_and_backends_are_separate_derivations(folder, other):
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [
                    ".".join(filter(None, [getattr(node, "module", ""), alias.name])) for alias in node.names
                ]
                assert not any(name.startswith(other) for name in names), file
