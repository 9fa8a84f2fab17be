"""What a backend covers of PyTorch's and ONNX's ops, and names that the catalogue has taken."""

import re
from pathlib import Path

import pytest
from authoring import changed, optest_command, write, write_spec

from optest._backend.gradient import GRADIENT
from optest._spec.catalogue import Catalogue
from optest._tools.op_sets import op_sets

PARTIAL = """\
    import optest
    backend = optest.Backend("partial")
    for op in ("max", "subtract", "layer_norm", "group_norm"):
        backend.op(op)(lambda *inputs: None)
    backend.grad("group_norm")(lambda *inputs: {})
"""


@pytest.mark.parametrize("name", op_sets())
def test_each_op_is_listed_once_with_specs_that_exist(name):
    ops, catalogue = op_sets()[name].ops, Catalogue()
    assert len({op.name for op in ops}) == len(ops)
    assert {spec for op in ops for spec in op.specs} <= set(catalogue.names)
    assert all(catalogue[spec].grad_inputs for op in ops if op.role is GRADIENT for spec in op.specs)


def test_an_op_counts_only_if_the_backend_has_all_that_it_takes(tmp_path):
    done = optest_command("list", "--backend", write(tmp_path / "partial.py", PARTIAL), "--coverage", "torch")
    rows = {row[0]: row[1:] for line in done.text.splitlines() if (row := re.split(r"  +", line))}
    assert rows["sub"] == ["subtract", "yes"]
    assert rows["max"] == ["max, argmax", "lacks argmax"]
    assert rows["native_group_norm_backward"] == ["gradient of group_norm", "yes"]
    assert rows["native_layer_norm_backward"] == ["gradient of layer_norm", "-"]
    assert (rows["_pdist_forward"], rows["sym_size"]) == (["no spec", "-"], ["computes nothing", "-"])
    assert rows[op_sets()["torch"].title][-1].startswith("5 of ")


def test_a_user_s_alias_keeps_its_meaning_beside_a_built_in_op_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_spec(Path("specs"), changed("op: scale", "op: scale\nalias: relu"))
    code = "import optest\nbackend = optest.Backend('mine')\nbackend.op('relu')(lambda x, alpha: alpha * x)"
    backend = write(Path("mine.py"), code)
    for op in ("relu", "scale"):
        done = optest_command(
            "run", "--backend", backend, "--specs", "specs", "--op", op, "--dtype", "float64"
        )
        assert done.status == 0 and re.search(r"^scale +\d+ ok", done.text, re.MULTILINE), done.text
