"""The stand-in refuses what CuPy would, and the CuPy kernels pass through it."""

import ml_dtypes
import numpy as np
import pytest
from cupy_standin import Refused, backend
from planting import assert_passes

from optest._spec.catalogue import BUILTIN_FOLDER, Catalogue

pytest.importorskip("cupy")
xp = backend.xp

PLANTED = {
    "implicit copy": lambda x: np.asarray(x),
    "explicit copy": lambda x: x.get(),
    "asnumpy": lambda x: xp.asnumpy(x),
    "copy as a list": lambda x: x.tolist(),
    "loop on the host": lambda x: list(x),
    "host operand": lambda x: x + np.ones(3),
    "host operand on the left": lambda x: np.ones(3) * x,
    "host operand in a list": lambda x: xp.concatenate([x, np.ones((2, 3))]),
    "list operand": lambda x: xp.add(x, [1, 2, 3]),
    "host index": lambda x: x[np.array([0])],
    "missing function": lambda x: xp.vecdot(x, x),
    "missing errstate": lambda x: xp.errstate(all="ignore"),
    "missing special function": lambda x: xp.special.ndtri_exp(x),
    "missing random method": lambda x: xp.random.default_rng(1).permutation(3),
    "missing keyword": lambda x: xp.sum(x, where=x > 0),
    "missing keyword of a method": lambda x: x.max(initial=0),
    "missing keyword of a ufunc": lambda x: xp.exp(x, where=x > 0),
    "missing scan": lambda x: xp.maximum.accumulate(x),
    "missing atomic": lambda x: xp.multiply.at(x, xp.arange(1), 2),
    "atomic on bytes": lambda x: xp.add.at(x.astype(np.int8), xp.arange(1), 2),
    "index out of range": lambda x: x[xp.arange(3)],
    "sort of a view": lambda x: x.T.sort(),
    "special function of bfloat16": lambda x: xp.special.erf(x.astype(ml_dtypes.bfloat16)),
    "special function of float16": lambda x: xp.special.erf(x.astype(np.float16)),
    "product of bfloat16": lambda x: x.astype(ml_dtypes.bfloat16) @ x.T,
    "logaddexp of complex numbers": lambda x: xp.logaddexp(x + 1j, x),
    "atomic on complex numbers": lambda x: xp.add.at(x + 1j, xp.arange(1), 2),
    "upload of float8": lambda x: xp.asarray(np.ones(3, ml_dtypes.float8_e4m3fn)),
    "cast to float8": lambda x: x.astype(ml_dtypes.float8_e5m2),
    "copy of int4": lambda x: x.astype(np.uint8).view(ml_dtypes.int4).copy(),
}


@pytest.mark.parametrize("fault", PLANTED)
def test_the_stand_in_refuses(fault):
    with pytest.raises(Refused):
        PLANTED[fault](xp.ones((2, 3)))


def test_the_stand_in_is_as_coarse_as_cupy():
    assert float(xp.full((), 1.0) // 0.1) == 10 != 1.0 // 0.1
    assert int(xp.fmod(xp.full((), 2**62 + 1), 2)) == 0
    assert float(xp.full((), 1 + 2.0**-8 + 2.0**-40).astype(ml_dtypes.bfloat16)) == 1
    tiny, huge = xp.full((), 1e-20 + 0j), xp.full((), 1e38 + 0j, np.complex64)
    assert float(xp.log1p(tiny).real) == float(xp.expm1(tiny).real) == 0
    with np.errstate(all="ignore"):
        assert xp.isnan(huge / huge)


def test_the_stand_in_has_cupys_faults():
    best = xp.zeros(1)
    xp.maximum.at(best, xp.arange(1), xp.full(1, 0.1))
    assert float(best[0]) == float(np.float32(0.1))
    half = xp.ones(1, ml_dtypes.bfloat16)
    assert xp.where(half > 0, half, half).dtype == np.float32
    least = xp.full((), np.finfo(np.float32).smallest_normal, np.float32)
    assert float(xp.fmod(least * 1.5, least)) == float(least / 2) == 0


def test_the_kernels_steer_round_them():
    x, index = np.array([-0.1, -0.3, 0.1]), np.array([0, 1, 1, 2])
    src = np.array([-0.2, -0.1, -0.2, 0.1 + 2.0**-50])
    assert backend.call("scatter_reduce", x, index, src, axis=0, reduce="amax").tolist() == [
        -0.1,
        -0.1,
        src[3],
    ]
    assert backend.call("scatter_reduce", x, index, src, axis=0, reduce="amin").tolist() == [-0.2, -0.3, 0.1]
    half = np.ones((2, 2), ml_dtypes.bfloat16)
    assert backend.call("tril", half).dtype == backend.call("where", half > 0, half, half).dtype == half.dtype
    least = np.finfo(np.float32).smallest_normal
    x, y = np.array([-4.5 * least], np.float32), np.array([2 * least], np.float32)
    assert backend.call("floor_divide", x, y) == -3
    assert backend.call("remainder", x, y) == 1.5 * least


def test_a_view_has_negative_and_zero_strides():
    view = backend.view(xp.arange(12), (2, 2, 3), (0, 6, -2), 5)
    assert backend.to_host(view).tolist() == [[[5, 3, 1], [11, 9, 7]]] * 2


ONE_OF_EACH_FAMILY = {path.parent.name: path.stem for path in sorted(BUILTIN_FOLDER.glob("[!_]*/[!_]*.yaml"))}


@pytest.mark.parametrize("op", sorted({*ONE_OF_EACH_FAMILY.values(), "pow"}))
def test_the_cupy_kernels_pass(op):
    """`make cupy-mock` runs the other ops and dtypes. A part of complex pow's slope is flushed to zero."""
    offered = Catalogue()[op].all_dtypes
    dtypes = [dtype for dtype in ("complex64", "float32") if dtype in offered][:1] or offered[-1:]
    found = assert_passes(backend, op, dtypes, effort="quick")
    assert "unsupported" not in {result.status for result in found}
