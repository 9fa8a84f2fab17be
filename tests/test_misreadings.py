"""A file is read as it was meant, or refused with its line and the cause."""

from pathlib import Path

import pytest
from authoring import changed, optest_command, write, write_spec

from optest._spec.catalogue import Catalogue
from optest._spec.expressions import Expression

SHAPE = "{x: [3, 4]}"
FREE = "{x: [n]}\n    where: "


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        (SHAPE, "{x: [2, 1,024]}", 9, "write 1024 for one number, or 1, 24 for two"),
        (SHAPE, "{x: [2,1,024]}", 9, "1,024 is ambiguous"),
        (SHAPE, "{x: [..., 32,768]}", 9, "32,768 is ambiguous"),
        (SHAPE, "{x: [2, 3 * 1,280]}", 9, "1,280 is ambiguous"),
        (SHAPE, "{x: [2, 32.000]}", 9, "write 32 or 32000"),
        (SHAPE, "{x: [n]}\n    extents: {n: [1,024]}", 10, "1,024 is ambiguous"),
        (SHAPE, "{x: [n]}\n    extents: {n: [1, 8.000]}", 10, "write 8 or 8000"),
        ("try: [0.5]", "try: [0.5, 1,000]", 5, "1,000 is ambiguous"),
        (SHAPE, FREE + "n > 2, n < 9", 10, "join conditions with `and`"),
        (SHAPE, FREE + "n < 1,280", 10, "always true"),
        (SHAPE, FREE + "n > 1 and (n > 2, n < 9)", 10, "always true"),
        (SHAPE, FREE + "n == 2 or 3", 10, "3 is no condition"),
        (SHAPE, FREE + "\"'n > 2'\"", 10, "is no condition"),
        (SHAPE, FREE + "8", 10, "must be true, false or one condition"),
        (SHAPE, FREE + "! (n > 2)", 10, "a leading ! starts one"),
        ("{grad: true}", "{grad}", 3, "write `grad: true` or `grad: false`"),
        ("{grad: true}", "\n    grad:", 4, "grad: it has no value"),
        ("{grad: true}", "{grad: true, mutates}", 3, "mutates: it has no value"),
        ("cases:", "accuracy: {exact}\ncases:", 7, "exact: it has no value"),
        ("cases:", "accuracy: {floor: 'x, 1'}\ncases:", 7, "several values"),
        ("cases:", "elementwise:\ncases:", 7, "elementwise: it has no value"),
        ("attrs:", "attrs:\n  fast: {type: bool, default}", 5, "fast: it has no value"),
    ],
)
def test_what_yaml_would_misread_is_refused(old, new, line, cause):
    done = optest_command("lint", write_spec(Path(), changed(old, new)))
    assert done.status == 2
    assert any(own.startswith(f"scale.yaml:{line}: ") and cause in own for own in done.text.splitlines()), (
        done.text
    )


def test_is_compares_numbers_by_value():
    assert [Expression("n is not 1024")({"n": n}) for n in (int("1024"), 1, None)] == [False, True, True]


def test_a_flag_of_a_case_needs_a_value():
    spec = write(
        Path("mine.yaml"), "extends: sum\ncases: [{name: mine, inputs: {x: [3]}, attrs: {keepdims}}]"
    )
    assert "mine.yaml:2: keepdims: it has no value" in optest_command("lint", spec).text


@pytest.mark.parametrize(
    ("written", "shape"),
    [("[2,3,224,224]", [2, 3, 224, 224]), ("[2,3, 4]", [2, 3, 4]), ("[1_024, 1e3]", [1024, 1000])],
)
def test_what_is_plain_is_still_read(written, shape):
    spec = Catalogue([write_spec(Path(), changed(SHAPE, f"{{x: {written}}}"))])["scale"]
    assert spec.cases[0].inputs["x"].shape == shape


@pytest.mark.parametrize(("op", "parent"), [("ReLU", "relu"), ("LayerNorm", "layer_norm"), ("swish", "silu")])
def test_another_spelling_of_the_extended_op_is_refused(op, parent):
    done = optest_command("lint", write(Path("mine.yaml"), f"extends: {parent}\nop: {op}\n"))
    assert (done.status, "mine.yaml:2: " in done.text, f"write `op: {parent}`" in done.text) == (
        2,
        True,
        True,
    )


def test_a_run_says_when_an_extension_has_become_an_op_that_nothing_runs():
    spec = write(Path("mine.yaml"), "op: rellu\nextends: relu\n")
    done = optest_command("run", "--specs", spec, "--op", "rel*", "--effort", "quick", "--in-process")
    assert "mine.yaml:1: no backend has a kernel for rellu" in done.text
