"""What holds for every adapter. A test is skipped where its library is not installed."""

import importlib
import json
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import optest
from optest._results.waivers import Waivers
from optest._spec.catalogue import Catalogue

EAGER = ["torch", "jax", "paddle", "onnxruntime"]
ADAPTERS = [*EAGER, "torch-compile", "jax-jit", "paddle-graph"]
CLASSES = {
    "torch": "TorchBackend",
    "jax": "JaxBackend",
    "paddle": "PaddleBackend",
    "onnxruntime": "OnnxRuntimeBackend",
}
X = np.linspace(-2, 2, 12, dtype=np.float32).reshape(3, 4)


def library(name):
    return name.partition("-")[0]


def load(name):
    pytest.importorskip(library(name))
    return optest.load_backend(name)


def make(name, **keywords):
    pytest.importorskip(name)
    return getattr(importlib.import_module(f"optest.backends.{name}_backend"), CLASSES[name])(
        "mine", **keywords
    )


@pytest.mark.parametrize("name", ADAPTERS)
def test_a_missing_library_names_the_extra(name, monkeypatch):
    for module in [module for module in sys.modules if module.startswith(f"optest.backends.{library(name)}")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, library(name), None)
    with pytest.raises(ValueError, match=rf"pip install 'optest\[{library(name)}\]'$"):
        optest.load_backend(name)


@pytest.mark.parametrize("name", EAGER)
def test_waivers_name_real_ops_and_say_what_kind_they_are(name):
    ops = Catalogue().names
    for waiver in Waivers([name]).entries:
        assert waiver.reason.startswith(("Defect: ", "Accuracy: ", "Lenient: ")), waiver.place
        assert set(waiver.op) <= set(ops), waiver.place
        assert all(library(backend).rstrip("*") == name for backend in waiver.backend), waiver.place
        assert {name} < waiver.environment.keys(), f"{waiver.place} names no version, or no device"


@pytest.mark.parametrize("name", ADAPTERS)
def test_an_output_and_its_gradient_are_right(name):
    backend = load(name)
    np.testing.assert_allclose(backend.call("tanh", X), np.tanh(X), rtol=1e-5)
    if name != "onnxruntime":
        gradient = backend.call_grad("tanh", X, X)["x"]
        np.testing.assert_allclose(gradient, X / np.cosh(X) ** 2, rtol=1e-5)


@pytest.mark.parametrize("name", EAGER)
@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, np.float16, np.float64, np.int64])
def test_a_dtype_crosses_unchanged(name, dtype):
    x = (100 * X).astype(dtype)
    out = load(name).call("reshape", x, shape=(4, 3))
    assert (out.dtype, out.tobytes()) == (x.dtype, x.tobytes())


@pytest.mark.parametrize("dtype", ["int4", "uint4"])
def test_an_odd_number_of_4_bit_elements_is_packed_and_unpacked(dtype):
    x = np.array([1, 7, 2], np.int8)
    out = load("onnxruntime").call("cast", x, dtype=dtype)
    assert out.tolist() == load("onnxruntime").call("cast", out, dtype="int8").tolist() == x.tolist()


@pytest.mark.parametrize("name", ["torch", "paddle"])
def test_a_view_is_made_on_the_library_s_side(name):
    backend = load(name)
    backend.setup()
    view = backend.view(backend.to_device(np.arange(20, dtype=np.float32)), (2, 3), (1, 4), 5)
    assert not view.is_contiguous()
    assert backend.to_host(view).tolist() == [[5, 9, 13], [6, 10, 14]]


@pytest.mark.parametrize(
    ("name", "op", "dtype"),
    [("torch", "orthogonal_", "float16"), ("paddle", "glu", "float16"), ("onnxruntime", "erf", "float64")],
)
def test_a_kernel_that_the_library_lacks_is_unsupported(name, op, dtype):
    with pytest.raises(optest.Unsupported):
        load(name).call(op, X.astype(dtype))


@pytest.mark.parametrize("name", EAGER)
def test_any_other_exception_is_let_through(name):
    with pytest.raises(Exception, match=r"(?i)broadcast|size|dimension") as caught:
        load(name).call("add", X, X.T)
    assert not isinstance(caught.value, optest.Unsupported)


@pytest.mark.parametrize("name", EAGER)
def test_an_absent_device_is_named(name):
    backend = make(name, **{"provider" if name == "onnxruntime" else "device": "abacus:3"})
    with pytest.raises(ValueError, match=r"cannot run here.*abacus"):
        backend.call("abs", X)


@pytest.mark.parametrize("name", EAGER)
def test_options_reach_the_library_s_own_ops(name):
    with pytest.raises(optest.Unsupported, match="float32"):
        make(name, dtypes=["float64"]).call("abs", X)


@pytest.mark.parametrize("name", ["torch", "jax", "paddle"])
def test_ops_none_judges_only_one_s_own_kernels(name):
    backend = make(name, ops="none")
    backend.op("multiply")(lambda x, y: x * y)
    backend.op("add")(lambda x, y: x - y)
    optest.check(backend, "multiply", X, X + 1)
    assert np.array_equal(backend.call_grad("multiply", np.ones_like(X), X, X + 1)["x"], X + 1)
    with pytest.raises(AssertionError):
        optest.check(backend, "add", X, X + 1)
    with pytest.raises(optest.Unsupported):
        backend.call("abs", X)


@pytest.mark.parametrize("name", ["torch", "jax", "paddle"])
def test_a_kernel_outside_autodiff_has_no_gradient(name):
    backend = make(name, ops="none")
    backend.op("negative")(lambda x: backend.to_device(-backend.to_host(x)))
    assert np.array_equal(backend.call("negative", X), -X)
    with pytest.raises(optest.Unsupported, match="no gradient kernel"):
        backend.call_grad("negative", X, X)


def test_a_torch_kernel_may_fill_out():
    backend = make("torch", ops="none", out=True)
    backend.op("exp")(lambda x, *, out: sys.modules["torch"].exp(x, out=out))
    with pytest.warns(UserWarning, match="the gradient of exp in float32 was not checked"):
        optest.check(backend, "exp", X)  # Autograd does not follow `out=`.


def test_a_paddle_graph_does_not_know_its_batch():
    backend = load("paddle-graph")
    backend.setup()
    shapes = []
    double = backend._staged("add", lambda x: shapes.append(list(x.shape)) or x + x)
    assert np.array_equal(backend.to_host(double(backend.to_device(X))), 2 * X)
    assert shapes == [[-1, 4]]


def run(tmp_path, name, op, dtype, *options):
    pytest.importorskip(library(name))
    report = tmp_path / "results.json"
    selection = ["--backend", name, "--op", op, "--dtype", dtype, "--json", report, *options]
    done = subprocess.run(
        [sys.executable, "-m", "optest", "run", *selection], capture_output=True, check=False
    )
    return done.returncode, json.loads(report.read_text())["results"]


@pytest.mark.parametrize(
    ("name", "op", "dtype", "check", "needs"),
    [
        ("torch", "group_norm", "float32", "output", {"x.layout": "channels_last"}),
        ("torch", "fmod", "float32", "output", {}),
        ("torch", "scatter_reduce", "float32", "grad", {"include_self": False}),
        ("torch", "log_softmax", "float16", "output", {}),
        ("paddle", "log_softmax", "float32", "output", {}),
        ("paddle", "prod", "float32", "grad", {}),
        ("paddle", "silu", "float32", "grad", {}),
        ("paddle", "avg_pool2d", "float32", "output", {"count_include_pad": False}),
        ("paddle-graph", "embedding_renorm_", "float32", "output", {"values": "normal"}),
        ("paddle", "trunc_normal_", "float32", "output", {"a": 6}),
        ("onnxruntime", "max", "float32", "output", {"values": "nan_middle"}),
        ("onnxruntime", "pow", "int64", "output", {}),
    ],
)
def test_generated_cases_find_a_known_defect_and_its_waiver_covers_it(
    tmp_path, name, op, dtype, check, needs
):
    effort = "quick" if name == "paddle-graph" else "standard"  # It builds a program for each case.
    status, results = run(tmp_path, name, op, dtype, "--check", check, "--waivers", name, "--effort", effort)
    waived = [result for result in results if result["status"] == "waived"]
    assert any(needs.items() <= result["properties"].items() for result in waived)
    assert status == 0


@pytest.mark.parametrize(
    ("name", "op", "dtype"),
    [("torch", "rsqrt", "float16"), ("onnxruntime", "uniform_", "float16")],
)
def test_a_known_defect_is_waived_at_another_seed(tmp_path, name, op, dtype):
    status, results = run(tmp_path, name, op, dtype, "--seed", "1", "--waivers", name, "--strict-waivers")
    assert (status, "waived" in {result["status"] for result in results}) == (0, True)


def test_shipped_waivers_apply_only_when_named(tmp_path):
    status, results = run(tmp_path, "onnxruntime", "pow", "int64", "--effort", "quick")
    assert status == 1
    assert "waived" not in {result["status"] for result in results}


@pytest.mark.parametrize("name", EAGER)
def test_an_adapter_of_your_own_gets_the_optional_dtypes_only_if_it_asks(name):
    def takes_float8(backend):
        return "float8_e4m3fn" in backend._registered["cast", "forward"].options.dtypes

    assert not takes_float8(make(name))
    assert takes_float8(make(name, all_dtypes=True)) and takes_float8(load(name))
