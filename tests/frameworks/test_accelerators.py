"""What the adapters do for a device, as far as it shows without one."""

import json
import os
import subprocess
import sys
import warnings
from textwrap import dedent
from types import SimpleNamespace

import numpy as np
import pytest
from planting import results
from test_adapters import EAGER, X, make

import optest
from optest._spec.catalogue import Catalogue
from optest.backends._modules import modules_of

DEVICES = {
    "torch": {"device": "cuda:1"},
    "jax": {"device": "gpu"},
    "paddle": {"device": "gpu:0"},
    "onnxruntime": {"provider": "CUDAExecutionProvider"},
}
TF32 = {"precision": {"fp32": "tf32"}}
NO_KERNELS = "AzureExecutionProvider"


def in_a_new_process(library, program):
    """What the program prints, as JSON. The switches hold for a whole process."""
    pytest.importorskip(library)
    start = f"import json, os, {library}\nfrom optest.backends.{library}_backend import *\n"
    ours = ("NVIDIA_TF32_OVERRIDE", "XLA_PYTHON_CLIENT_PREALLOCATE")
    environment = {key: value for key, value in os.environ.items() if key not in ours}
    command = [sys.executable, "-c", start + dedent(program)]
    return json.loads(subprocess.check_output(command, env=environment))


@pytest.mark.parametrize(
    "users_own", ["torch.set_float32_matmul_precision('high')", "torch.backends.fp32_precision = 'tf32'"]
)
def test_torch_takes_no_shortcut_that_is_not_declared(users_own):
    program = f"""
        {users_own}
        found = []
        for options in ({TF32}, {{}}):
            (mine := TorchBackend("mine", ops="none", **options)).setup()
            found += [mine.environment()[key] for key in ("tf32", "half_sums")]
        matmul = torch.backends.cuda.matmul
        halves = matmul.allow_fp16_reduced_precision_reduction, matmul.allow_bf16_reduced_precision_reduction
        print(json.dumps([found, torch.backends.cudnn.allow_tf32, matmul.allow_tf32, *halves]))
    """
    assert in_a_new_process("torch", program) == [[True, False, False, False], False, False, False, False]


def test_torch_keeps_the_half_sums_that_are_declared():
    program = """
        TorchBackend("mine", ops="none", accumulate={"float16": "float16"}).setup()
        matmul = torch.backends.cuda.matmul
        halves = matmul.allow_fp16_reduced_precision_reduction, matmul.allow_bf16_reduced_precision_reduction
        print(json.dumps(halves))
    """
    assert in_a_new_process("torch", program) == [True, False]


def test_tf32_stays_only_if_every_kernel_declares_it():
    program = f"""
        found, mine = [], TorchBackend("mine", ops="none")
        for op, options in (("matmul", {TF32}), ("linear", {{}})):
            mine.op(op, **options)(torch.matmul)
            mine.setup()
            found.append(torch.backends.cudnn.allow_tf32)
        print(json.dumps(found))
    """
    assert in_a_new_process("torch", program) == [True, False]


def test_jax_takes_no_shortcut_that_is_not_declared_and_leaves_memory_to_other_workers():
    program = f"""
        found = [os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"]]
        for options in ({TF32}, {{}}):
            (mine := JaxBackend("mine", ops="none", **options)).setup()
            product = str(jax.make_jaxpr(jax.numpy.matmul)(*[jax.numpy.ones((2, 2), "float32")] * 2))
            found.append([mine.environment()["matmul_precision"], "HIGHEST" in product])
        print(json.dumps(found))
    """
    assert in_a_new_process("jax", program) == ["false", ["default", False], ["highest", True]]


def test_paddle_takes_no_shortcut_that_is_not_declared_and_never_falls_back():
    program = f"""
        found = []
        os.environ.pop("NVIDIA_TF32_OVERRIDE", None)  # Some versions set it as they are imported.
        for options in ({TF32}, {{}}):
            (mine := PaddleBackend("mine", ops="none", **options)).setup()
            found.append([mine.environment()[key] for key in ("tf32", "cpu_fallback")])
        flag = "FLAGS_enable_api_kernel_fallback"
        print(json.dumps([found, os.environ["NVIDIA_TF32_OVERRIDE"], paddle.get_flags(flag)[flag]]))
    """
    assert in_a_new_process("paddle", program) == [[[True, False], [False, False]], "0", False]


def test_a_kernel_that_paddles_device_lacks_is_unsupported():
    def lacking(x):
        key = "(GPU, Undefined(AnyLayout), float32)"
        raise RuntimeError(f"(NotFound) The kernel with key {key} of kernel `tril` is not registered.")

    backend = make("paddle", ops="none")
    with pytest.raises(optest.Unsupported, match="`tril` is not registered"):
        backend._adapted("tril", lacking, is_random=False)(X)


@pytest.fixture
def sessions(monkeypatch):
    """The providers of each session that is asked for. ONNX Runtime seems to have CUDA, which is the CPU."""
    onnxruntime, asked = pytest.importorskip("onnxruntime"), []
    real, available = (
        onnxruntime.InferenceSession,
        [*onnxruntime.get_available_providers(), "CUDAExecutionProvider"],
    )

    def session(model, settings, providers, **keywords):
        asked.append(providers)
        made = real(model, providers=["CPUExecutionProvider"])
        made.get_providers = lambda: available
        return made

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: available)
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    return asked


@pytest.mark.parametrize(("options", "tf32"), [({}, "0"), (TF32, "1")])
def test_onnx_runtime_takes_provider_options_and_tf32_only_if_declared(sessions, options, tf32):
    backend = make("onnxruntime", **DEVICES["onnxruntime"], provider_options={"device_id": 1}, **options)
    backend.call("abs", X)
    assert sessions[-1] == [("CUDAExecutionProvider", {"device_id": 1, "use_tf32": tf32})]
    assert backend.environment()["use_tf32"] == tf32
    assert "device_id" not in backend.environment()


def test_a_provider_that_does_not_start_is_named(monkeypatch):
    backend = make("onnxruntime", **DEVICES["onnxruntime"])
    monkeypatch.setattr(
        sys.modules["onnxruntime"], "get_available_providers", lambda: ["CUDAExecutionProvider"]
    )
    with warnings.catch_warnings(action="ignore"), pytest.raises(optest.Unsupported, match="could not start"):
        backend.setup()


def test_a_provider_with_no_kernels_passes_nothing():
    if NO_KERNELS not in pytest.importorskip("onnxruntime").get_available_providers():
        pytest.skip(f"this build has no {NO_KERNELS}")
    backend = make("onnxruntime", provider=NO_KERNELS)
    found = results(backend, "*", effort="quick", checks=("output",))
    assert {result.op for result in found if result.status == "pass"} == set()


def unordered(backend):
    return {op for (op, _), kernel in backend._registered.items() if not kernel.options.deterministic}


@pytest.mark.parametrize("name", EAGER)
def test_only_on_a_device_may_atomics_differ_from_call_to_call(name):
    assert unordered(make(name)) == unordered(make(name, **DEVICES[name], deterministic=True)) == set()
    found = unordered(make(name, **DEVICES[name]))
    assert ({"scatter_add", "conv2d"} <= found, "add" in found) == (True, False)
    families = modules_of(f"optest.backends.{name}_backend")
    assert found == {op for family in families for op in getattr(family, "UNORDERED", ())}
    assert found <= set(Catalogue().names)


@pytest.mark.parametrize(("device", "due"), [("cuda:1", ["cuda:1"]), ("cuda", []), ("mps:0", [])])
def test_torch_waits_on_its_own_device_and_makes_it_current(monkeypatch, device, due):
    backend, torch, calls = make("torch", device=device), sys.modules["torch"], []
    module = SimpleNamespace(
        synchronize=lambda *which: calls.append(["synchronize", *map(str, which)]),
        set_device=lambda which: calls.append(["set_device", str(which)]),
    )
    monkeypatch.setattr(torch, "get_device_module", lambda _: module)
    monkeypatch.setattr(torch, "empty", lambda *_, **__: None)
    backend.setup()
    backend.synchronize()
    assert calls == [*(["set_device", which] for which in due), ["synchronize", *due]]


def test_jax_waits_on_its_own_platform(monkeypatch):
    backend, waited = make("jax", device=SimpleNamespace(platform="tpu")), []
    array = SimpleNamespace(block_until_ready=lambda: waited.append("tpu"))
    monkeypatch.setattr(
        sys.modules["jax"], "live_arrays", lambda platform=None: [array] * (platform == "tpu")
    )
    backend.synchronize()
    assert waited == ["tpu"]


def test_float64_is_unsupported_on_mps():
    backend = make("torch", device="mps")
    with pytest.raises(optest.Unsupported, match="float64"):
        backend.to_device(X.astype(np.float64))

    def cast(x):
        raise TypeError(
            "Cannot convert a MPS Tensor to float64 dtype as the MPS framework doesn't support float64."
        )

    with pytest.raises(optest.Unsupported, match="float64"):
        backend._adapted("cast", cast, is_random=False)(X)


def test_an_op_that_torch_hands_to_the_cpu_is_unsupported_every_time():
    def handed_over(x):
        lacking = "The operator 'aten::tril' is not currently supported on the MPS backend"
        warnings.warn(f"{lacking} and will fall back to run on the CPU.", stacklevel=1)
        return x

    kernel = make("torch", device="mps")._adapted("tril", handed_over, is_random=False)
    for _ in range(2):
        with pytest.raises(optest.Unsupported, match="aten::tril"):
            kernel(X)
