"""Real CuPy, on the mock runtime, shows where the stand-in is wrong. `make cupy-mock` runs every op."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest
from authoring import optest_command, write

pytestmark = pytest.mark.skipif(not find_spec("cupy"), reason="CuPy is not installed")

PLANTED = """
import sys
import numpy as np

sys.path.append({tests!r})
import cupy_standin
from cupy_held import {which} as backend

xp = backend.xp
{mistake}
"""
MISTAKES = {
    "a dtype": (
        "del cupy_standin.COARSER['where']; backend.op('abs')(lambda x: xp.where(x < 0, -x, x))",
        "on the stand-in, but float32",
    ),
    "a shape": (
        "cupy_standin.COARSER['abs'] = lambda x: np.abs(x)[None]; backend.op('abs')(lambda x: xp.abs(x))",
        "is bfloat16[1, ",
    ),
    "an exception of CuPy's": (
        "cupy_standin.ATOMIC_DTYPES['add'] += 'b'\n"
        "backend.op('abs')(lambda x: xp.add.at(xp.zeros(1, np.int8), xp.arange(1), 1))",
        "but TypeError on CuPy",
    ),
    "an exception of NumPy's": (
        "backend.op('abs')(lambda x: xp.arange(3) ** -xp.arange(3))",
        "is ValueError on the stand-in, but int64[3]",
    ),
}


def held_run(folder, mistake, *selection, which="backend"):
    text = PLANTED.format(tests=str(Path(__file__).parent), which=which, mistake=mistake)
    backend, report = write(folder / "planted.py", text), folder / "out.json"
    done = optest_command("run", "--backend", backend, *selection, "--effort", "quick", "--json", report)
    return done, json.loads(report.read_text())["results"]


@pytest.mark.parametrize("kind", MISTAKES)
def test_a_mistake_of_the_stand_in_is_caught(tmp_path, kind):
    mistake, words = MISTAKES[kind]
    done, found = held_run(tmp_path, mistake, "--op", "abs", "--dtype", "bfloat16", "--check", "output")
    assert (done.status, {result["symptom"] for result in found}) == (1, {"Disagreement"})
    assert words in done.text


def test_the_two_agree_on_products_sorts_scatters_and_draws(tmp_path):
    ops = [word for op in ("matmul", "sort", "scatter_reduce", "orthogonal_") for word in ("--op", op)]
    done, _ = held_run(tmp_path, "", *ops, "--dtype", "float64", "--dtype", "int8")
    assert done.status == 0, done.text


def test_a_kernel_that_nvrtc_refuses_is_caught(tmp_path, monkeypatch):
    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path / "cache"))
    mistake = """
def broken(x):
    import cupy
    cupy_standin.call("plain", cupy.ElementwiseKernel("T x", "T y", "y = no_such(x)"), np.abs, [x], {})
cupy_standin.signature = lambda function: __import__("inspect").signature(lambda *x: x)
backend.op("abs")(broken)
"""
    case = "abs/any_shape/float32/lead=2x,n=3"
    done, _ = held_run(tmp_path, mistake, "--case", case, "--check", "output", which="compiling")
    assert (done.status, "no_such" in done.text) == (1, True)
