"""What makes the Numba loops fast leaves their answers as they were."""

import math
import multiprocessing

import numba
import numpy as np
import pytest
from planting import assert_passes

from optest.backends.numba_backend import _lm_head, backend
from optest.backends.numba_backend._support import elementwise, threads
from optest.backends.numba_backend._support.normal import distribution_and_density
from optest.backends.numba_backend._support.simd import exp, peak

REALS = [np.float32, np.float64]


@numba.njit
def exps(x, out):
    for i in range(x.size):
        out[i] = exp(x[i])


@numba.njit
def distributions(x, out):
    for i in range(x.size):
        out[i] = distribution_and_density(x[i])[0]


@numba.njit
def peak_of(row):
    return peak(row)


@pytest.mark.parametrize("real", REALS)
def test_exp_is_within_two_units_in_the_last_place_over_its_whole_range(real):
    info = np.finfo(real)
    ends = np.log([info.smallest_subnormal, info.max], dtype=np.float64)
    x = np.random.default_rng(0).uniform(ends[0] - 2, ends[1] - 1e-4, 200_000).astype(real)
    x = np.concatenate([x, x / 100, x / 1e6])
    exps(x, got := np.empty_like(x))
    wanted = np.exp(x.astype(np.longdouble))
    assert (abs(got - wanted) / np.spacing(wanted.astype(real))).max() < 2


@pytest.mark.parametrize("real", REALS)
def test_exp_of_special_values(real):
    most = np.finfo(real).max
    pairs = [(np.nan, np.nan), (np.inf, np.inf), (-np.inf, 0), (0, 1), (most, np.inf), (-most, 0)]
    x, wanted = np.array([*pairs, (np.log(most) + 0.01, np.inf)] * 20, real).T.copy()  # Enough for a vector.
    exps(x, got := np.empty_like(x))
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("real", REALS)
def test_peak_orders_floats_of_either_sign(real):
    tiny = np.finfo(real).smallest_subnormal
    ascending = np.array([-np.inf, -1e30, -2, -1, -tiny, 0, tiny, 1, 1e30, np.inf], real).repeat(30)
    assert peak_of(ascending[:0]) == -np.inf
    for count in range(1, ascending.size, 7):
        assert peak_of(np.random.default_rng(count).permutation(ascending[:count])) == ascending[count - 1]


def test_the_fitted_normal_distribution_keeps_its_digits_in_the_tail():
    x = np.linspace(-12.9, 6, 20_000, dtype=np.float32)
    distributions(x, got := np.empty_like(x))
    wanted = np.array([math.erfc(-each / math.sqrt(2)) / 2 for each in x.tolist()])
    allowed = (5 + x * x / 4) * np.finfo(np.float32).eps  # exp magnifies the rounding of x * x.
    assert (abs(got / wanted - 1) < allowed).all()


def test_the_head_gives_the_same_gradients_in_several_blocks(monkeypatch):
    x, weight, bias, dout = map(np.random.default_rng(0).standard_normal, [(7, 3), (5, 3), 5, 7])
    arguments = "linear_cross_entropy", dout, x, weight, np.array([0, 4, -100, 2, 2, 1, 3]), bias
    whole = backend.call_grad(*arguments, reduction="none")
    monkeypatch.setattr(_lm_head, "_LOGITS_AT_ONCE", 15)
    for name, gradient in backend.call_grad(*arguments, reduction="none").items():
        np.testing.assert_allclose(gradient, whole[name], atol=1e-14)


@pytest.fixture
def three_threads(monkeypatch):
    """Any loop with two rows is shared. Gives the number of blocks in each call that was."""
    blocks, run_together = [], threads._run_together
    monkeypatch.setattr(threads, "_LEAST_SHARE", 1)
    monkeypatch.setattr(threads, "_THREADS", 3)
    monkeypatch.setattr(
        threads, "_run_together", lambda loop, calls: (blocks.append(len(calls)), run_together(loop, calls))
    )
    return blocks


# Between them: sums over the threads, scratch space, and a table split by its rows.
@pytest.mark.parametrize("op", ["layer_norm", "cross_entropy", "embedding"])
def test_threaded_kernels_pass(three_threads, op):
    assert_passes(backend, op, effort="quick")
    assert 3 in three_threads


@pytest.mark.parametrize(
    ("op", "shapes", "last", "cotangents"),
    [
        ("rope", [(2, 3, 4, 6), (5, 3), (5, 3)], [np.array([[0, 1, 2, 3], [4, 4, 0, 2]])], 1),
        ("fused_add_rms_norm", [(7, 4), (7, 4), (4,)], [], 2),
    ],
)
def test_gradients_are_the_same_on_three_threads(three_threads, monkeypatch, op, shapes, last, cotangents):
    draw = np.random.default_rng(0).standard_normal
    douts = tuple(draw(shapes[0]) for _ in range(cotangents))
    arguments = op, douts if cotangents > 1 else douts[0], *map(draw, shapes), *last
    shared = backend.call_grad(*arguments)
    monkeypatch.setattr(threads, "_THREADS", 1)
    for name, gradient in backend.call_grad(*arguments).items():
        np.testing.assert_allclose(shared[name], gradient, atol=1e-14)
    assert set(three_threads) == {3}


def test_a_seed_gives_the_same_draws_on_any_number_of_threads(three_threads, monkeypatch):
    tree = np.arange(50) % 8, np.arange(1, 9)[:, None], np.arange(1, 9)
    attrs = {"neg_samples_num_list": [5], "layer_offset": [0, 8], "seed": 1}
    shared = backend.call("tdm_sampler", *tree, **attrs)
    monkeypatch.setattr(threads, "_THREADS", 1)
    np.testing.assert_array_equal(backend.call("tdm_sampler", *tree, **attrs), shared)
    assert three_threads == [3]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_threads_of_its_own(three_threads):
    backend.call("relu", x := np.ones(9, np.float32))
    child = multiprocessing.get_context("fork").Process(target=backend.call, args=("relu", x), daemon=True)
    child.start()
    child.join(60)
    assert (child.exitcode, three_threads) == (0, [3])


def test_a_formula_written_inside_a_kernel_gets_one_loop():
    backend.call("leaky_relu", x := np.ones(3, np.float32))
    loops = dict(elementwise._loops)
    backend.call("leaky_relu", x)
    assert elementwise._loops == loops
