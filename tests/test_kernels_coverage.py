"""The built-in backends cover the catalogue, and owe nothing to its references."""

import ast
import inspect
from pathlib import Path

import pytest

import optest
import optest.backends
from optest._spec.catalogue import Catalogue

BACKENDS = ["numpy", "numba", "cupy"]
FOLDERS = ["_array_kernels", *(f"{name}_backend" for name in BACKENDS)]


@pytest.fixture(scope="module")
def specs():
    catalogue = Catalogue()
    return {name: catalogue[name] for name in catalogue.matching(["*"])}


@pytest.mark.parametrize("name", BACKENDS)
def test_every_op_has_a_kernel_and_every_differentiable_op_a_gradient(specs, name):
    gradients = {(op, "gradient") for op, spec in specs.items() if spec.grad_inputs}
    assert set(optest.load_backend(name)._registered) == {(op, "forward") for op in specs} | gradients


@pytest.mark.parametrize("name", BACKENDS)
def test_every_kernel_names_the_inputs_and_attrs_of_its_op(specs, name):
    for (op, _), kernel in optest.load_backend(name)._registered.items():
        named = set(inspect.signature(kernel.function).parameters)
        assert named >= {*specs[op].inputs, *specs[op].attrs}, op


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", FOLDERS)
def test_backends_use_only_the_public_door(folder):
    paths = list((Path(optest.backends.__file__).parent / folder).rglob("*.py"))
    barred = ("optest._", "optest.specs")
    assert paths
    assert [name for path in paths for name in imports_of(path) if name.startswith(barred)] == []
