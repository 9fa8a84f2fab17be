"""The fused CUDA kernels compile with NVRTC, and pass on the emulator, which catches planted faults."""

import shutil

import numpy as np
import pytest
from cuda_emulator.fused import Emulated, backend, signatures
from gpu import FUSED_OPS as OPS
from planting import assert_passes

import optest
from optest._spec.catalogue import Catalogue
from optest.backends._precision import FLOATS
from optest.backends.cupy_fused_backend._launch import PACK_BYTES, compiler_options, source

cupy = pytest.importorskip("cupy")
needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="the emulator needs g++")

DTYPES = tuple(dtype.name for dtype in FLOATS)
# The matrices and the vectors that each op of a whole row takes.
ROW_OPS = {"fused_add_rms_norm": (2, 1), "layer_norm": (1, 2), "rms_norm": (1, 1), "softmax": (1, 0)}


def test_make_gpu_lists_every_op_and_each_has_both_kernels():
    fused = optest.load_backend("cupy-fused")
    assert set(fused._registered) == {(op, role) for op in OPS for role in ("forward", "gradient")}
    kernels = {op + suffix for op in OPS for suffix in ("", "_grad")} - {"rope_grad"}  # One does both.
    assert set(signatures(source())) == kernels


def test_each_op_has_a_case_to_time():
    """One without would stop `make gpu` from timing any."""
    assert [op for op in OPS if not Catalogue()[op].bench] == []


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
    found = assert_passes(backend, op, ["bfloat16", "float32"], effort="quick")
    assert "unsupported" not in {result.status for result in found}


# One warp, several warps, and more than their registers hold; each with aligned rows and without.
@needs_compiler
@pytest.mark.parametrize("width", [8, 127, 1024, 1031, 8200, 8201])
@pytest.mark.parametrize("op", ROW_OPS)
def test_every_size_of_team(op, width):
    draw, (matrices, vectors) = np.random.default_rng(width).standard_normal, ROW_OPS[op]
    optest.check(backend, op, *draw((matrices, 7, width), np.float32), *draw((vectors, width), np.float32))


# Half a row in single elements and in packs, and each too long for one turn of the emulator's grid.
@needs_compiler
@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("half", [6, 8, 641, 2564])
def test_rope_pairs_the_right_elements(half, interleaved):
    draw = np.random.default_rng(half).standard_normal
    x, tables = draw((2, 2, 3, 2 * half), np.float32), draw((2, 5, half), np.float32)
    optest.check(backend, "rope", x, *tables, np.array([[4, 0, 4], [1, 3, 2]]), interleaved=interleaved)


@needs_compiler
@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_geglu_has_a_gradient_where_the_square_of_x_overflows(approximate):
    x = np.array([-1e30, 1e30], np.float32)
    optest.check(backend, "geglu", x, np.ones_like(x), approximate=approximate)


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
