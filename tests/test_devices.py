"""A device whose errors stick, or whose conversions lose something, gets no sound kernel blamed."""

import json
from collections import Counter

import numpy as np
import pytest
from authoring import optest_command, write
from planting import results

import optest

# As on CUDA, a bad index is found after the launch, and nothing works from then on.
STICKY = """
import numpy as np
import optest

numpy = optest.load_backend("numpy")


class Device(optest.Backend):
    is_broken = False

    def {shows_in}(self, *array):
        if self.is_broken:
            raise RuntimeError("device-side assert triggered")
        return array[0] if array else None


backend = Device("sticky", rejects=(RuntimeError, ValueError, TypeError, IndexError))


@backend.op("index_select")
def index_select(x, index, *, axis):
    if backend.is_broken:
        raise RuntimeError("device-side assert triggered")
    if index.dtype.kind == "i" and -x.ndim <= axis < x.ndim and (index >= x.shape[axis]).any():
        backend.is_broken = True
        {then}
    return numpy.call("index_select", x, index, axis=axis)
"""


def sticky_run(folder, shows_in, then, *options):
    backend = write(folder / "sticky.py", STICKY.format(shows_in=shows_in, then=then))
    selection = ["--op", "index_select", "--dtype", "float32", "--dtype", "float64", "--effort", "quick"]
    done = optest_command("run", "--backend", backend, *selection, "--json", folder / "out.json", *options)
    found = json.loads((folder / "out.json").read_text())["results"]
    return done, [result for result in found if result["check"] != "grad"]


@pytest.mark.parametrize(
    ("shows_in", "then"),
    [
        ("synchronize", "return x"),
        ("synchronize", "raise IndexError('out of range')"),
        ("synchronize", "raise optest.Unsupported('no such index')"),
        ("to_device", "raise IndexError('out of range')"),
    ],
)
def test_the_call_that_breaks_the_device_is_blamed_and_no_other(tmp_path, shows_in, then):
    done, found = sticky_run(tmp_path, shows_in, then)
    blamed = [(r["properties"]["case_name"], r["symptom"]) for r in found if r["status"] != "pass"]
    assert (done.status, blamed) == (1, [("index_too_large", "device error")] * 2)


def test_in_one_process_the_later_cases_are_not_run(tmp_path):
    done, found = sticky_run(tmp_path, "synchronize", "return x", "--in-process")
    statuses = Counter(result["status"] for result in found)
    assert (done.status, statuses["fail"]) == (1, 1)
    assert {result["status"] for result in found if result["dtype"] == "float64"} == {"not_run"}


def converting(to_device, op="abs", **options):
    backend = optest.Backend("converting", **options)
    backend.to_device, calls = to_device, []
    backend.op(op)(lambda x: calls.append(x.dtype) or np.abs(x))
    return backend, calls


def lacking_float64(array):
    if array.dtype == np.float64:
        raise TypeError("no doubles here")
    return array


@pytest.mark.parametrize(
    ("to_device", "words"),
    [
        (lambda a: a.astype(np.float32), "turn float64[3] into float32[3]"),
        (lambda a: a.astype(np.float32).astype(a.dtype), "turn the float64 1.0000000000000002 into 1.0"),
        (lacking_float64, "raised TypeError: no doubles here"),
    ],
)
def test_a_conversion_that_loses_a_dtype_is_named_and_the_kernel_is_not_called(to_device, words):
    backend, calls = converting(to_device, rejects=TypeError)
    found = list(results(backend, "abs", "float64", effort="quick", checks=("output",)))
    assert {(result.status, result.symptom) for result in found} == {("fail", "conversion")}
    assert all(f"to_device() and to_host() {words}" in result.message for result in found)
    assert calls == []
    sound = results(backend, "abs", "float32", effort="quick", checks=("output",))
    assert {result.status for result in sound} == {"pass"}


def test_a_conversion_that_spoils_only_some_values_is_blamed_for_those_alone():
    backend, _ = converting(lambda a: a.astype(np.int32).astype(a.dtype))
    found = list(results(backend, "abs", "int64", effort="quick", checks=("output",)))
    assert {(result.status, result.symptom) for result in found} == {("pass", None), ("fail", "conversion")}


def test_a_conversion_may_decline_a_dtype():
    def decline(array):
        raise optest.Unsupported("no doubles here")

    found = results(converting(decline)[0], "abs", "float64", effort="quick", checks=("output",))
    assert {(result.status, result.message) for result in found} == {("unsupported", "no doubles here")}


def test_a_conversion_that_raises_is_no_refusal():
    def vectors_only(array):
        if array.shape != (3,):
            raise ValueError("no such shape")
        return array

    backend = optest.Backend("converting", rejects=ValueError)
    backend.to_device = vectors_only
    backend.op("matmul")(lambda x, y: x)
    found = list(results(backend, "matmul", effort="quick", checks=("error",)))
    assert {result.status for result in found} == {"fail"}
    assert "conversion" in {result.symptom for result in found}
