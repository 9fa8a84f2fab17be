"""Right answers at points where libraries, or the obvious formula, go wrong."""

import math
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import optest

STAND_IN = str(Path(__file__).with_name("cupy_standin.py"))


@pytest.fixture(scope="module", params=["numpy", "numba", STAND_IN], ids=["numpy", "numba", "cupy-standin"])
def backend(request):
    if request.param == STAND_IN:
        pytest.importorskip("cupy")
    return optest.load_backend(request.param)


def single(*values):
    return np.array(values, np.float32)


def test_group_norm_of_a_large_mean(backend):
    out = backend.call("group_norm", single(10000, 10001, 10002, 10003).reshape(1, 2, 2), groups=1)
    assert out.ravel() == pytest.approx([-1.342, -0.447, 0.447, 1.342], abs=1e-3)


@pytest.mark.parametrize("op", ["fmod", "remainder"])
def test_remainders_are_exact(backend, op):
    assert backend.call(op, single(2.0**120, 1e10), single(2.0**-10, 7)).tolist() == [0, 10**10 % 7]
    assert backend.call(op, np.array([2**62 + 1]), np.array([2])).tolist() == [1]


def test_integer_pow_is_exact(backend):
    assert backend.call("pow", np.array([3]), np.array([39])).tolist() == [3**39]


def test_log_softmax_of_long_and_of_wide_rows(backend):
    assert backend.call("log_softmax", np.zeros(70_000, np.float16))[0] == np.float16(-math.log(70_000))
    assert backend.call("log_softmax", single(0, -100)).tolist() == [0, -100]


def test_gradients_at_zeros_and_far_out(backend):
    assert backend.call_grad("prod", np.ones((), np.float32), single(5, 0, 2))["x"].tolist() == [0, 10, 0]
    assert backend.call_grad("cumprod", single(1, 1, 1), single(5, 0, 2))["x"].tolist() == [1, 15, 0]
    assert backend.call_grad("silu", single(1), single(-100))["x"] == pytest.approx([0], abs=1e-30)


def test_scatter_reduce_gives_an_excluded_x_no_share_of_a_tie(backend):
    inputs = single(1), np.array([0]), single(1)
    gradients = backend.call_grad(
        "scatter_reduce", single(1), *inputs, axis=0, reduce="amax", include_self=False
    )
    assert (gradients["x"].tolist(), gradients["src"].tolist()) == ([0], [1])


def test_extremes_keep_nan(backend):
    values = single(1, math.nan, 2)
    assert np.isnan(backend.call("max", values))
    assert np.isnan(
        backend.call("scatter_reduce", single(0), np.zeros(3, np.int64), values, axis=0, reduce="amax")
    )


@pytest.mark.parametrize(
    ("value", "wanted"),
    [(1 + 2.0**-8 + 2.0**-40, 1 + 2.0**-7), (1 + 2.0**-8, 1), (-(2**60 + 2**52 + 1), -(2.0**60 + 2**53))],
)
def test_a_cast_to_bfloat16_rounds_once(backend, value, wanted):
    assert float(backend.call("cast", np.array([value]), dtype="bfloat16")[0]) == wanted


def test_a_half_gradient_is_summed_in_float32(backend):
    ids, ones = np.zeros(3000, np.int64), np.ones((3000, 1), np.float16)
    assert backend.call_grad("embedding", ones, ids, ones[:1])["weight"].item() == 3000


def test_uniform_does_not_round_up_to_its_bound(backend):
    assert backend.call("uniform_", np.empty(10_000, ml_dtypes.bfloat16), seed=1).max() < 1


@pytest.mark.parametrize(("a", "b", "mean"), [(6, 7, 6.157), (-60, -50, -50.02), (0, math.inf, 0.798)])
def test_trunc_normal_in_the_tails(backend, a, b, mean):
    draws = backend.call("trunc_normal_", np.empty(20_000), a=a, b=b, seed=1)
    assert abs(draws.mean() - mean) < 5e-4 + 5 * draws.std() / math.sqrt(draws.size)
    assert len(set(draws)) == draws.size


def test_embedding_takes_a_max_norm_of_zero_for_none(backend):
    table = single(3, 4).reshape(1, 2)
    assert backend.call("embedding", np.array([0]), table, max_norm=0).tolist() == [[3, 4]]


def test_complex_numbers_near_overflow(backend):
    z = np.array([1.2e308 + 1.2e308j])
    assert backend.call("divide", z, z.conj()) == pytest.approx(1j)
    assert backend.call("sign", z * 1.4) == pytest.approx((1 + 1j) / math.sqrt(2))
    assert backend.call("log", z * 1.4) == pytest.approx(
        complex(math.log(1.68e308) + math.log(2) / 2, math.pi / 4)
    )


@pytest.mark.parametrize("op", ["log1p", "expm1"])
def test_complex_numbers_near_zero(backend, op):
    z = np.array([1e-20 - 1e-20j])
    assert backend.call(op, z) == pytest.approx(z, abs=1e-35)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"])
def test_every_float16_is_cast_as_ml_dtypes_does(backend, name):
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    x = x[~np.isnan(x)]
    assert backend.call("cast", x, dtype=name).tobytes() == x.astype(name).tobytes()


def test_q_is_orthonormal_when_every_row_is_the_same(backend):
    rows = np.random.default_rng(0).standard_normal((20, 1, 64), np.float32)
    q, _ = backend.call("qr", np.repeat(rows, 64, 1))
    assert np.abs(q.mT @ q - np.identity(64)).max() < 1e-5
