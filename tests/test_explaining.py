"""From many failures to one finding: what it needs, a small case, and a script that shows it."""

import subprocess
import sys

import numpy as np
import pytest
from authoring import optest_command
from planting import backend_of, write_spec

from optest._checks._mismatch import wrong_values
from optest._oracle.expected import Comparison

SPEC = """
    op: double
    elementwise: true
    inputs: [x]
    attrs: {flag: {type: bool, default: false}}
    reference: ref.py:double
    cases: [{name: rows, inputs: {x: [m, n]}, extents: {m: [0, 70]}}]
"""


def reports(folder, is_faulty, dtypes=("float32",)):
    def kernel(x, flag):
        return 2 * x + 1 + np.abs(x) if is_faulty(x, flag) else 2 * x

    specs = write_spec(folder, SPEC, "def double(x): return 2 * x")
    global backend
    backend = backend_of("double", kernel, specs=specs, strided=True)
    options = [f"--dtype={dtype}" for dtype in dtypes]
    done = optest_command("run", "--backend", __name__, "--in-process", "--op", "double", *options)
    assert done.status == 1, done.text
    return [block for block in done.text.split("\n\n") if block.startswith("FAIL")]


def is_transposed(x):
    return x.size > 0 and x.flags.f_contiguous and not x.flags.c_contiguous


def test_two_properties_at_once(tmp_path):
    (report,) = reports(tmp_path, lambda x, flag: x.shape[1] > 1024 and is_transposed(x))
    rule = report.partition("fails only when ")[2].partition("\n")[0]
    assert sorted(rule.split(" and ")) == ["n > 1024", "x is transposed"]
    assert "double/rows/float32/m=2,n=1025,x.layout=transposed\n" in report


@pytest.mark.parametrize(
    ("is_faulty", "needs"),
    [
        (lambda x, flag: flag and x.dtype == np.float16, ["flag is True", "the dtype is float16"]),
        (lambda x, flag: x.shape[1] > 3000, ["n > 3000"]),
        (lambda x, flag: x.shape[1] % 8 > 0, ["n is no multiple of 8"]),
    ],
)
def test_what_a_failure_needs(tmp_path, is_faulty, needs):
    (report,) = reports(tmp_path, is_faulty, ("float16", "float32"))
    rule = report.splitlines()[1].removeprefix("  fails only when ").partition(" (")[0]
    assert sorted(rule.split(" and ")) == sorted(needs)


def test_two_causes_are_two_findings(tmp_path):
    found = reports(tmp_path, lambda x, flag: x.shape[1] > 20000 or is_transposed(x))
    assert sorted(report.splitlines()[1].split(" (")[0] for report in found) == [
        "  fails when n > 20000",
        "  fails when x is transposed",
    ]


def test_a_small_case_is_printed(tmp_path):
    (report,) = reports(tmp_path, lambda x, flag: flag)
    assert "x      float32[1, 1] = [[" in report
    assert "attrs  flag=True" in report


WANTED = np.random.default_rng(0).uniform(1, 2, (6, 64))


def spoiled(place, change):
    got = WANTED.copy()
    got[place] = change(got[place])
    return got


@pytest.mark.parametrize(
    ("got", "words"),
    [
        (
            spoiled(np.s_[:, -1], lambda y: 0 * y),
            "wrong only in the last column; zero where it should not be",
        ),
        (spoiled(np.s_[:, 7::8], np.negative), "wrong only in every 8th column, from 7; the sign is flipped"),
        (spoiled(np.s_[:2], lambda y: y + 3), "wrong only in the first 2 rows; off by a constant, +3"),
        (spoiled(np.s_[3, 5], lambda y: np.nan), "one is wrong; NaN where a number is due"),
        (WANTED * 0.25, "all are wrong; 0.25 times the right value"),
        (WANTED[::-1], "all are wrong; the right values in the wrong places"),
        (WANTED.astype(np.float16), "errors the size of float16 rounding"),
    ],
)
def test_where_the_errors_lie_and_what_they_look_like(got, words):
    comparison = Comparison(got, WANTED, 1e-6, np.nan_to_num(np.abs(got - WANTED) / 1e-6, nan=np.inf))
    with np.errstate(all="ignore"):
        verdict = wrong_values("out", "out", comparison, WANTED.shape, np.dtype("float32"))
    assert verdict.pattern.endswith(words)
    assert len(verdict.error_map) == 6


@pytest.mark.parametrize(
    "case_id",
    [
        "glu/any_width/bfloat16/lead=3x,n=400,values=large,x.layout=reversed,dout.layout=stepped",
        "glu/any_width/float16/lead=2x,n=3,values=nonfinite",
        "glu/odd_extent/float32",
        "embedding/any_ids/float64/lead=2x,n=3,v=4,d=2,x.dtype=int32,max_norm=1.25,norm_type=3.0,sparse=true",
        "match_matrix_tensor/empty_sequences/float32",
        "tdm_sampler/every_leaf/int64/x.dtype=int32,dtype=int64",
        "normal_/small/float32",
    ],
)
def test_a_repro_script_passes_a_right_kernel(case_id, capsys):
    with np.errstate():
        exec(optest_command("repro", case_id, "--seed", 4).text, {})
    assert capsys.readouterr().out.startswith(("right", "refused"))


def test_a_repro_script_shows_the_fault_and_stands_alone(tmp_path):
    (tmp_path / "my kernels.py").write_text(
        "import numpy as np, optest\n"
        "backend = optest.Backend('mine', strided=True)\n"
        "@backend.op('glu')\n"
        "def glu(x):\n"
        "    a, b = np.split(x.ravel('K').reshape(x.shape), 2, -1)\n"
        "    return a / (1 + np.exp(-b))\n"
    )
    case_id = "glu/any_width/float32/lead=2x,n=3,x.layout=transposed"
    command = [
        sys.executable,
        "-m",
        "optest",
        "repro",
        case_id,
        "--backend",
        "my kernels.py",
        "-o",
        "case.py",
    ]
    subprocess.run(command, cwd=tmp_path, check=True)
    done = subprocess.run([sys.executable, tmp_path / "case.py"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "AssertionError: out at [0, 0]: got" in done.stderr
