"""optest lint, on specs with planted flaws."""

import pytest
from authoring import SPEC, changed, optest_command, write, write_spec

FREE = changed("[3, 4]", "[2, n]")


def lint(folder, text=SPEC, returns="alpha * x"):
    return optest_command("lint", write_spec(folder, text, returns))


def test_a_sound_spec_has_no_problems(tmp_path):
    assert lint(tmp_path) == (0, "1 spec, no problems\n")


@pytest.mark.parametrize(
    ("returns", "words"),
    [
        ("x + np.random.rand()", "is not repeatable"),
        ("None", "must return (out), not None"),
        ("x, x", "must be one array, not a tuple"),
        ("{'out': x}", "is no array"),
        ("np.float32(x)", "loses precision at"),
    ],
)
def test_a_bad_reference_is_one_fault(tmp_path, returns, words):
    done = lint(tmp_path, returns=returns)
    assert done.status == 2
    assert words in done.text
    assert done.text.endswith("1 spec, 1 problem\n")


def test_a_reference_that_raises_on_some_cases_shows_its_own_frame_and_such_a_case(tmp_path):
    done = lint(tmp_path, FREE, "alpha * x - x.max()")
    assert done.status == 2
    assert "scale.yaml:6: scale.py:scale raised ValueError" in done.text
    assert 'scale.py", line 5, in scale' in done.text
    assert "optest/_" not in done.text
    assert "in the case scale/rows/float32/n=0" in done.text


@pytest.mark.parametrize(
    ("line", "returns", "words"),
    [
        ("elementwise: true", "alpha * x.T", "the op is elementwise: [3, 4] is due"),
        ("outputs: {out: {is: x}}", "alpha * x.T", "it is x: [3, 4] is due"),
        ("accuracy: {floor: x}", "alpha * x.T", "floor has the shape [3, 4], which does not fit [4, 3]"),
        ("accuracy: {grad_terms: 'x.shape[5]'}", "alpha * x", "IndexError"),
        ("make: more.py:unseeded", "alpha * x", "more.py:unseeded is not repeatable"),
        ("properties: more.py:positive", "alpha * x", "fails the spec's own properties: never negative"),
        ("grad_reference: more.py:bare", "alpha * x", "must return a dict by input name"),
        ("random: true\nlaw: more.py:no_law", "alpha * x", "must return a SciPy distribution"),
    ],
)
def test_other_parts_that_do_not_fit_are_faults(tmp_path, line, returns, words):
    code = """\
        import numpy as np
        def unseeded(rng, inputs, attrs): return {"x": np.random.rand(3, 4)}
        def positive(outputs, x): assert not (outputs < 0).any(), "never negative"
        def bare(dout, x): return dout
        def no_law(x): return 3
    """
    write(tmp_path / "more.py", code)
    done = lint(tmp_path, f"{SPEC}{line}\n", returns)
    assert done.status == 2
    assert words in done.text


def test_every_where_that_nothing_satisfies_is_named(tmp_path):
    done = lint(tmp_path, SPEC + "    where: alpha > 9\n  - {name: b, inputs: {x: [n]}, where: n < 0}\n")
    assert done.status == 2
    assert "scale.yaml:10: case 'rows' cannot be made: nothing satisfies where: alpha > 9" in done.text
    assert "scale.yaml:11: case 'b' cannot be made" in done.text


@pytest.mark.parametrize(
    ("text", "returns", "words"),
    [
        (changed(", try: [0.5]", ""), "alpha * x", "5: no case varies the attr alpha"),
        (SPEC + "where: alpha == 1", "alpha * x", "5: no case varies the attr alpha"),
        (
            changed("try: [0.5]", "choices: [1, 2, 3]") + "where: alpha < 3",
            "x",
            "5: no case sets alpha to 3.0",
        ),
        (SPEC + "dtypes: [int32]", "x", "3: the gradient of x is never checked"),
        (SPEC + "values: {only: nan_last}", "x", "3: the gradient of x is never checked"),
        (changed("[3, 4]", "[3, 0]"), "x.sum()", "3: no case gives the input x any element"),
        (SPEC, "x * np.nan", "6: in every case out is empty, masked or NaN"),
        (SPEC, "np.ma.masked_all(x.shape)", "6: in every case out is empty, masked or NaN"),
    ],
    ids=range(8),
)
def test_what_no_case_reaches_is_a_gap(tmp_path, text, returns, words):
    done = lint(tmp_path, text, returns)
    assert done.status == 1
    assert f"scale.yaml:{words}" in done.text


def test_a_cast_in_a_built_in_formula_is_no_other_answer():
    assert optest_command("lint", "--op", "linspace") == (0, "1 spec, no problems\n")


def test_with_no_path_it_lints_built_in_specs():
    assert optest_command("lint", "--op", "eye_") == (0, "1 spec, no problems\n")
