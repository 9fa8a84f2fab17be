"""An op has one family, with one name in the specs and in every backend.

The files are read and not imported, so the adapters are checked without their libraries.
"""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SPECS, BACKENDS = ROOT / "specs", ROOT / "backends"

SPEC_FILES = sorted(SPECS.glob("*/[!_]*.yaml"))
FAMILY_OF = {file.stem: file.parent.name for file in SPEC_FILES}
FAMILIES = set(FAMILY_OF.values())

ADAPTERS = ["torch", "jax", "paddle", "onnxruntime"]
NO_FAMILY = {"__init__", "_arithmetic", "_backend", "_graph", "_launch", "_operators", "_support"}

RULE = r"rule"
KERNEL = r"kernels\.op|_?define\w*"
GRADIENT = r"kernels\.grad"


def family_modules(folder, prefix="_"):
    """Each family's syntax tree. Any other module in the folder is a mistake."""
    files = [file for file in (BACKENDS / folder).glob("*.py") if file.stem not in NO_FAMILY]
    assert files
    assert {file.stem for file in files} - {prefix + family for family in FAMILIES} == set()
    return {file.stem.removeprefix(prefix): ast.parse(file.read_text(encoding="utf-8")) for file in files}


def registered(modules, callee):
    """(op, family) for each name that is passed to a function that the pattern `callee` matches."""
    return sorted(
        (argument.value, family)
        for family, tree in modules.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and re.fullmatch(callee, ast.unparse(node.func))
        for argument in node.args
        if isinstance(argument, ast.Constant)
    )


def keys_of(tree, *tables):
    for node in tree.body:
        match node:
            case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]) if name in tables:
                assert all(isinstance(key, ast.Constant) for key in node.value.keys), "give each op a line"
                yield from (key.value for key in node.value.keys)


def test_each_op_has_one_spec():
    assert len(FAMILY_OF) == len(SPEC_FILES) > 0
    assert sorted(SPECS.rglob("[!_]*.yaml")) == SPEC_FILES


@pytest.mark.parametrize("family", sorted(FAMILIES))
def test_references_are_in_their_family_s_folder(family):
    for spec in (SPECS / family).glob("*.yaml"):
        text = spec.read_text(encoding="utf-8")
        for file in re.findall(r"^(?:reference|grad_reference|law|properties): *(\S+\.py):", text, re.M):
            assert (spec.parent / file).is_file() and "/" not in file, spec


@pytest.mark.parametrize(
    ("folder", "prefix", "callee"),
    [("_array_kernels", "", RULE), ("_array_kernels", "", KERNEL), ("numba_backend", "_", KERNEL)],
    ids=["rule", "array kernel", "numba kernel"],
)
def test_every_op_has_one_in_its_family_s_module(folder, prefix, callee):
    modules = family_modules(folder, prefix)
    assert registered(modules, callee) == sorted(FAMILY_OF.items())
    assert set(registered(modules, GRADIENT)) <= FAMILY_OF.items()


def test_fused_kernels_are_in_their_family_s_files():
    modules = family_modules("cupy_fused_backend")
    written = {
        (name.removesuffix("_grad"), file.stem)
        for file in (BACKENDS / "cupy_fused_backend").glob("*.cu")
        for name in re.findall(r"^KERNEL (\w+)\(", file.read_text(encoding="utf-8"), re.M)
    }
    assert written == set(registered(modules, KERNEL))
    assert written <= FAMILY_OF.items()


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_an_adapter_has_each_op_in_its_family_s_table(adapter):
    for family, tree in family_modules(f"{adapter}_backend").items():
        ops = list(keys_of(tree, "KERNELS", "RANDOM_KERNELS"))
        assert ops, f"{family} has no op"
        assert len(ops) == len(set(ops)), f"{family} has an op twice"
        assert {op: FAMILY_OF.get(op) for op in ops} == dict.fromkeys(ops, family)
        assert set(keys_of(tree, "OPTIONS")) <= set(ops)
