"""The fused CUDA kernels compile with NVRTC, and pass on the emulator, which catches planted faults."""

import shutil

import numpy as np
import pytest
from cuda_emulator.fused import Emulated, backend, signatures
from planting import assert_passes

import optest
from optest.backends._precision import FLOATS
from optest.backends.cupy_fused_backend._launch import PACK_BYTES, compiler_options, source

cupy = pytest.importorskip("cupy")
needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="the emulator needs g++")

OPS = ["embedding", "glu", "layer_norm", "rms_norm", "softmax", "swiglu"]
DTYPES = tuple(dtype.name for dtype in FLOATS)


def test_each_op_has_both_kernels():
    fused = optest.load_backend("cupy-fused")
    assert set(fused._registered) == {(op, role) for op in OPS for role in ("forward", "gradient")}
    assert set(signatures(source())) == {op + suffix for op in OPS for suffix in ("", "_grad")}


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_nvrtc_compiles_every_kernel(dtype, is_packed):
    from cuda.pathfinder import find_nvidia_header_directory

    nvrtc, pack = cupy.cuda.nvrtc, PACK_BYTES // dtype.itemsize if is_packed else 1
    options = [*compiler_options(dtype, pack), f"-I{find_nvidia_header_directory('cudart')}"]
    program = nvrtc.createProgram(source(), "fused.cu", [], [])
    try:
        nvrtc.compileProgram(program, [*options, "-arch=compute_90"])
    finally:
        assert not nvrtc.getProgramLog(program)
    code = nvrtc.getPTX(program).decode()
    nvrtc.destroyProgram(program)
    assert all(f".entry {name}(" in code for name in signatures(source()))
    assert ".local" not in code, "a row that should be in registers is in memory"
    assert not is_packed or "ld.global.nc.v" in code, "no load is vectorised"


@needs_compiler
@pytest.mark.parametrize("op", OPS)
def test_the_kernels_pass_on_the_emulator(op):
    found = assert_passes(backend, op, DTYPES, effort="quick")
    assert "unsupported" not in {result.status for result in found}


# One warp, several warps, and more than their registers hold; each with aligned rows and without.
@needs_compiler
@pytest.mark.parametrize("width", [8, 127, 1024, 1031, 8200, 8201])
@pytest.mark.parametrize("op", OPS[2:5])
def test_every_size_of_team(op, width):
    x, vector = np.split(np.random.default_rng(width).normal(size=(8, width)).astype(np.float32), [7])
    optest.check(backend, op, x, *[vector[0]] * {"layer_norm": 2, "rms_norm": 1, "softmax": 0}[op])


PLANTED = {
    "no barrier before the read": ("__syncthreads();\n    value", "value", "the same call gave another"),
    "no barrier before the write": ("__syncthreads();  // Slower", "//", "budget|the same call gave another"),
    "a barrier for some": (
        "__syncthreads();\n    value",
        "if (threadIdx.x) __syncthreads(); value",
        "only some",
    ),
    "overrun": ("if (i < packs) visit(slot, i);", "if (i <= packs) visit(slot, i);", "wrote outside"),
}


@needs_compiler
@pytest.mark.parametrize("fault", PLANTED)
def test_the_emulator_catches(fault):
    right, wrong, complaint = PLANTED[fault]
    assert source().count(right) == 1
    x = np.random.default_rng(0).normal(size=(3, 1000)).astype(np.float32)
    with pytest.raises(AssertionError, match=complaint):
        optest.check(Emulated(source().replace(right, wrong)), "softmax", x)
