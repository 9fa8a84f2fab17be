"""The audit passes sharp specs, and shows each way in which a spec can be weak."""

import json
from pathlib import Path

import numpy as np
import pytest
from authoring import changed, optest_command, write

import optest
from optest._backend.buffers import Buffer
from optest._base.layouts import LAYOUTS
from optest._tools.audit.faults import _through_memory

SAMPLE = Path(__file__).parent / "formats" / "audit-1.json"
SPEC = """\
op: blend
inputs:
  x: {grad: true}
  shift: {optional: true}
attrs:
  alpha: {type: float, default: 1, try: [0.5]}
reference: blend.py:blend
cases:
  - {name: rows, inputs: {x: [m, n], shift: [m, n]}, extents: {m: [0, 3], n: [0, 9]}}
"""
RETURNS = "alpha * np.maximum(x + (0 if shift is None else shift), 0) ** 2"
ROWS = "{x: [m, n], shift: [m, n]}, extents: {m: [0, 3], n: [0, 9]}"
RANDOM = """\
op: blend
random: true
inputs: [x]
attrs:
  alpha: {type: float, default: 1, try: [3]}
law: blend.py:blend
values: {only: normal}
cases:
  - {name: rows, inputs: {x: [m, n]}, extents: {m: [1, 3], n: [1, 8193]}}
"""
BACKEND = """\
import numpy as np
import optest

backend = optest.Backend("mine")

@backend.op("blend")
def blend(x, shift, *, alpha):
    return {}

@backend.grad("blend")
def blend_grad(dout, x, shift, *, alpha):
    return {{"x": {} * dout * alpha * np.maximum(x + (0 if shift is None else shift), 0)}}
"""


@pytest.fixture
def audit(tmp_path):
    def run(spec=SPEC, *words, returns=RETURNS, inputs="x, shift", dtype="float32"):
        imports = "import numpy as np\nfrom scipy import stats\n"
        write(tmp_path / "blend.py", f"{imports}\ndef blend({inputs}, *, alpha):\n    return {returns}\n")
        path, results = write(tmp_path / "blend.yaml", spec), tmp_path / "audit.json"
        done = optest_command("audit", "--specs", path, "--dtype", dtype, "--json", results, *words)
        return done, json.loads(results.read_text())["faults"]

    return run


def having(status, faults):
    return {(f["check"], f["fault"], f["subject"]) for f in faults if f["status"] == status}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_sharp_spec_with_no_backend_kills_every_fault(audit, dtype):
    done, faults = audit(dtype=dtype)
    assert done.status == 0, done.text
    assert {fault["status"] for fault in faults} == {"killed"}
    kinds = {"zeros", "constant", "shuffle", "small scale", "lost tail", "unread tail", "lower precision"}
    kinds |= {"ignored input", "ignored strides", "ignored attr"}
    assert {f["fault"] for f in faults if f["check"] == "grad"} == kinds
    assert {f["fault"] for f in faults if f["check"] == "output"} == kinds | {"dropped NaN"}


WEAK = {
    "an attr that never varies": (", try: [0.5]", "", "ignored attr", "alpha", "in every case"),
    "an attr fixed off its default": ("}}\n", "}, attrs: {alpha: 2}}\n", "ignored attr", "alpha", "is 2.0"),
    "an attr that barely varies": ("[0.5]", "[1.0000001]", "ignored attr", "alpha", "where alpha is 0.5"),
    "an input never given": (", shift: [m, n]", "", "ignored input", "shift", "no case gives shift"),
    "an input that never varies": (
        ROWS,
        "{x: [3, 5], shift: {shape: [3, 5], value: 0}}",
        "ignored input",
        "shift",
        "on normal data",
    ),
    "outputs that are all zero": (
        ROWS,
        "{x: {shape: [3, 5], range: [-2, -1]}, shift: {shape: [3, 5], range: [0, 1]}}",
        "zeros",
        "out",
        "loosen",
    ),
    "a huge budget": ("cases:", "accuracy: {floor: 1e30}\ncases:", "small scale", "out", "`accuracy`"),
    "no tail": (ROWS, "{x: [2, 8], shift: [2, 8]}", "lost tail", "out", "name the extents"),
    "one element": (ROWS, "{x: [1], shift: [1]}", "shuffle", "out", "name the extents"),
    "no NaN": ("cases:", "values: {only: normal}\ncases:", "dropped NaN", None, "on nonfinite data"),
}


@pytest.mark.parametrize("weakness", WEAK)
def test_a_weak_spec_has_a_survivor(audit, weakness):
    old, new, kind, subject, advice = WEAK[weakness]
    done, faults = audit(changed(old, new, changed("{grad: true}", "{}", SPEC)))
    assert done.status == 1
    assert ("output", kind, subject) in having("survived", faults)
    assert advice in done.text.partition(f"output: {kind}")[2]


def test_a_reference_that_masks_everything_has_survivors(audit):
    _, faults = audit(changed("{grad: true}", "{}", SPEC), returns=f"np.ma.array({RETURNS}, mask=True)")
    assert {("output", "zeros", "out"), ("output", "shuffle", "out")} <= having("survived", faults)


def test_a_huge_gradient_budget_shows_in_the_gradient_alone(audit):
    spec = changed("cases:", "elementwise: true\naccuracy: {grad_floor: 1e30}\ncases:", SPEC)
    _, faults = audit(spec, "--effort", "quick")
    assert ("grad", "zeros", "x") in having("survived", faults)
    assert ("output", "zeros", "out") in having("killed", faults)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_faults_that_change_nothing_are_set_aside(audit, dtype):
    spec = changed(ROWS, "{x: [3, 5], shift: [3, 5]}", SPEC)
    done, faults = audit(spec, returns="alpha * x + (0 if shift is None else shift)", dtype=dtype)
    assert done.status == 0, done.text
    kinds = ("ignored input", "ignored strides", "unread tail")
    assert having("set_aside", faults) == {("grad", kind, name) for kind in kinds for name in ("x", "shift")}


def test_a_random_op_is_drawn_from_its_law(audit):
    done, faults = audit(RANDOM, returns="stats.norm(0, alpha)", inputs="x")
    assert done.status == 0, done.text
    killed = {kind for _, kind, _ in having("killed", faults)}
    assert {"zeros", "constant", "small scale", "lost tail", "ignored attr", "ignored seed"} <= killed
    assert ("output", "shuffle", "out") in having("set_aside", faults)


def test_a_random_op_with_few_draws_has_survivors(audit):
    _, faults = audit(changed("8193", "4", RANDOM), returns="stats.norm(0, alpha)", inputs="x")
    assert ("output", "small scale", "out") in having("survived", faults)


def test_a_spec_that_gives_no_kernel_is_not_audited(audit):
    done, faults = audit(changed("law:", "properties:", RANDOM), returns="None", inputs="out, x")
    assert done.status == 2
    assert "--backend" in done.text
    assert [fault["status"] for fault in faults] == ["error"]


def test_half_types_have_faults_of_their_own_and_a_smallest_error(audit):
    done, faults = audit(changed(ROWS, "{x: [65, 129], shift: [65, 129]}", SPEC), dtype="bfloat16")
    assert done.status == 0, done.text
    for check, tensor in (("output", "out"), ("grad", "x")):
        kinds = ("lost row", "row off by a tenth", "truncation", "small scale")
        assert {(check, kind, tensor) for kind in kinds} <= having("killed", faults)
    smallest = [fault["smallest"] for fault in faults if fault["fault"] == "small scale"]
    assert len(smallest) == 2
    assert all(2**-8 < error < 0.02 for error in smallest)
    assert f"{smallest[1] * 100:.2g}%" in done.text.partition("blend dx")[2]


def test_large_gradients_of_a_reference_that_cannot_be_followed_need_a_backend(audit, tmp_path):
    spec = changed(ROWS, "{x: [33, 65], shift: [33, 65]}", SPEC)
    opaque = f"np.frombuffer(({RETURNS}).tobytes()).reshape(x.shape)"
    done, _ = audit(spec, returns=opaque)
    assert done.status == 2
    assert "grad: not audited" in done.text
    done, faults = audit(
        spec, "--backend", write(tmp_path / "mine.py", BACKEND.format(RETURNS, 2)), returns=opaque
    )
    assert done.status == 0, done.text
    assert ("grad", "small scale", "x") in having("killed", faults)


def test_a_wrong_backend_earns_no_kills(audit, tmp_path):
    done, faults = audit(SPEC, "--backend", write(tmp_path / "mine.py", BACKEND.format(RETURNS, 3)))
    assert done.status == 2
    assert "backend mine fails blend/rows/float32" in done.text
    assert [fault["status"] for fault in faults if fault["check"] == "grad"] == ["error"]


def test_a_spec_that_only_shares_a_name_gets_a_numeric_gradient(audit):
    spec = changed("op: blend", "op: elu", changed("  shift: {optional: true}\n", "", SPEC))
    done, faults = audit(changed(ROWS, "{x: [3, 5]}", spec), returns="np.sin(alpha * x)", inputs="x")
    assert done.status == 0, done.text
    assert ("grad", "ignored attr", "alpha") in having("killed", faults)


def test_a_reference_that_raises_is_an_error(audit):
    done, faults = audit(returns="x.no_such_thing")
    assert done.status == 2
    assert "no_such_thing" in done.text
    assert not having("killed", faults)


def test_builtin_specs_have_no_survivors_in_any_number_of_workers(tmp_path):
    ops = [f"--op={op}" for op in ("softmax", "equal", "argmax", "floor", "topk", "adamw_", "tdm_sampler")]
    for count in (0, 2):
        done = optest_command(
            "audit",
            *ops,
            "--dtype=bfloat16",
            "--dtype=int32",
            "-n",
            count,
            "--json",
            tmp_path / f"{count}.json",
        )
        assert done.status == 0, done.text
    assert (tmp_path / "0.json").read_text() == (tmp_path / "2.json").read_text()


def test_the_file_keeps_the_keys_of_format_1(audit, tmp_path):
    _, faults = audit(changed("{grad: true}", "{}", SPEC), "--effort", "quick")
    sample, now = json.loads(SAMPLE.read_text()), json.loads((tmp_path / "audit.json").read_text())
    assert sample.keys() <= now.keys()
    assert sample["faults"][0].keys() <= faults[0].keys()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--op", "sofmax"], "did you mean 'softmax'"),
        (["--op", "exp", "--dtype", "int8"], "nothing to audit"),
        (["--effort", "hard"], "unknown effort"),
        (["-n", "many"], "-n takes"),
    ],
)
def test_bad_usage(words, message):
    done = optest_command("audit", *words)
    assert done.status == 2
    assert message in done.text


@pytest.mark.parametrize("layout", LAYOUTS)
def test_ignored_strides_read_what_a_pointer_would(layout):
    array = np.broadcast_to(np.arange(1.0, 25).reshape(2, 3, 4), (2, 2, 3, 4)).copy()
    view = Buffer(optest.Backend("host"), array, layout, True, 0).tensor
    pointer = np.lib.stride_tricks.as_strided(view, array.shape, array.strides)
    np.testing.assert_array_equal(_through_memory(layout, False, array), pointer)


@pytest.mark.parametrize(
    ("op", "dtypes", "kinds"),
    [
        ("sqrt", ["complex64"], {"forgotten conjugate", "wrong side of a cut", "overflow inside"}),
        ("cast", ["float32", "float8_e4m3fn"], {"double rounding", "wrong saturation"}),
    ],
)
def test_the_faults_of_optional_dtypes_are_killed(tmp_path, op, dtypes, kinds):
    selection = [f"--dtype={dtype}" for dtype in dtypes]
    done = optest_command("audit", "--op", op, *selection, "--json", tmp_path / "audit.json")
    faults = json.loads((tmp_path / "audit.json").read_text())["faults"]
    assert done.status == 0
    assert kinds <= {kind for _, kind, _ in having("killed", faults)}


def test_an_input_whose_dtypes_include_that_of_another_is_audited(audit):
    spec = changed("{optional: true}", "{optional: true, dtype: [{like: x}, float64]}", SPEC)
    _, faults = audit(spec, "--effort", "quick")
    assert ("output", "ignored input", "shift") in having("killed", faults)
