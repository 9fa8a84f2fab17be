"""The jvp and grad2 checks, on kernels that are written by hand. The corpus has further faults."""

from collections import Counter

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure, results, write_spec
from scipy import special

import optest
from optest._backend.driver import Driver
from optest._engine.run import Run
from optest._engine.settings import Settings
from optest._tools.audit.auditor import audit
from optest._trace.array import Trace
from optest._trace.run import follow
from optest._trace.tangents import Tangents

QUICK = {"effort": "quick"}
RNG = np.random.default_rng(0)
NUMPY = optest.load_backend("numpy")


def rounded(values, like):
    return np.asarray(values).astype(like.dtype)


def sine(tangent=1.0, by_x=1.0, by_dout=1.0):
    def wide(array):
        return array.astype(complex if array.dtype.kind == "c" else float)

    backend = backend_of("sin", lambda x: rounded(np.sin(wide(x)), x), dtypes=["float32", "bfloat16", "c64"])
    backend.tangent("sin")(lambda dx, x: rounded(tangent * wide(dx) * np.cos(wide(x)), x))
    backend.grad2("sin")(
        lambda ddx, dout, x: {
            "x": rounded(-by_x * wide(dout) * np.conj(wide(ddx) * np.sin(wide(x))), x),
            "dout": rounded(by_dout * wide(ddx) * np.cos(wide(x)), x),
        }
    )
    return backend


@pytest.mark.parametrize(("dtype", "error"), [("float32", 1e-5), ("bfloat16", 0.03), ("complex64", 1e-4)])
def test_each_derivative_is_held_to_its_rounding(dtype, error):
    checks = {"checks": ("jvp", "grad2")} | QUICK
    assert {r.check for r in assert_passes(sine(), "sin", dtype, **checks)} == {"jvp", "grad2"}
    for part, due in ("tangent", ("jvp", "out")), ("by_x", ("grad2", "x")), ("by_dout", ("grad2", "dout")):
        failure = first_failure(sine(**{part: 1 + error}), "sin", dtype, **checks)
        assert (failure.check, failure.tensor) == due


def test_a_default_run_has_them_only_for_the_kernels_that_are_registered():
    plain, own = backend_of("sin", np.sin), sine()
    plain.name = "plain"
    own.op("cos")(lambda x: np.cos(x))
    settings = Settings(ops=("sin", "cos"), dtypes=("float32",), **QUICK)
    with Run(settings, executors=[Driver(plain), Driver(own)]) as run:
        found = {(r.backend, r.op, r.check) for unit in run.units for r in run.results(unit)}
    new = {key for key in found if key[2] in ("jvp", "grad2")}
    assert new == {("planted", "sin", "jvp"), ("planted", "sin", "grad2")}
    named = results(plain, "sin", checks=("jvp",), **QUICK)
    assert {(r.status, r.message) for r in named} == {("unsupported", "no tangent kernel")}


@pytest.mark.parametrize(
    ("slope", "is_right"), [(0, True), (0.5, True), (1, True), (2, False), (np.nan, False)]
)
def test_at_a_kink_any_slope_between_the_sides_passes(slope, is_right):
    backend = backend_of("relu", lambda x: np.maximum(x, 0))
    backend.tangent("relu")(lambda dx, x: dx * np.where(x == 0, slope, x > 0).astype(x.dtype))
    x = np.array([-1, 0, 2], np.float32)
    if is_right:
        assert optest.check(backend, "relu", x).counts["pass"] == 2
    else:
        with pytest.raises(AssertionError, match=r"the tangent of out at \[1\]"):
            optest.check(backend, "relu", x)


@pytest.mark.parametrize("is_right", [True, False])
def test_a_reference_that_cannot_be_followed_is_differenced(tmp_path, is_right):
    spec = """
        op: bessel
        reference: ref.py:bessel
        inputs: {x: {grad: true}}
        cases: [{name: rows, inputs: {x: [3, 7]}}]
    """
    code = "from scipy import special\ndef bessel(x): return special.j0(np.asarray(x.tolist())).sum(-1)"
    backend = optest.Backend("mine", specs=write_spec(tmp_path, spec, code))
    factor = 1 if is_right else 1.001
    backend.op("bessel")(lambda x: special.j0(x).sum(-1))
    backend.tangent("bessel")(lambda dx, x: -(factor * dx * special.j1(x)).sum(-1))
    backend.grad2("bessel")(
        lambda ddx, dout, x: {
            "x": rounded(factor * ddx * dout[:, None] * special.jvp(0, x, 2), x),
            "dout": -(ddx * special.j1(x)).sum(-1),
        }
    )
    found = results(backend, "bessel", checks=("jvp", "grad2"), cases=("bessel/rows/float32",))
    assert [r.status for r in found] == ["pass" if is_right else "fail"] * 2


@pytest.mark.parametrize("is_right", [True, False])
def test_a_random_op_follows_its_own_mask(is_right):
    def dropout(x, *, p, seed):
        mask = np.random.default_rng(seed).random(x.shape) >= p
        return x * mask / np.float32(1 - p), mask

    def tangent(dx, x, *, p, seed):
        return dropout(dx, p=p, seed=seed + (not is_right))[0]

    backend = backend_of("dropout", dropout)
    backend.tangent("dropout")(tangent)
    backend.grad2("dropout")(lambda ddx, dout, x, *, p, seed: {"dout": tangent(ddx, x, p=p, seed=seed)})
    found = results(
        backend, "dropout", checks=("jvp", "grad2"), cases=("dropout/any_shape/float32/lead=64x",)
    )
    assert [r.status for r in found] == ["pass" if is_right else "fail"] * 2


@pytest.mark.parametrize(
    ("role", "kernel", "words"),
    [
        ("tangent", lambda dx, x: None, "must give an array like out"),
        ("tangent", lambda dx, x: dx.astype(float), "the tangent of out has the dtype float64"),
        ("tangent", lambda dx, x: np.negative(dx, out=dx), "changed its input the tangent of x"),
        ("grad2", lambda ddx, dout, x: -ddx, "must return a dict such as {'x': ..., 'dout': ...}"),
        ("grad2", lambda ddx, dout, x: {"dy": -ddx}, "unknown input 'dy'"),
        ("grad2", lambda ddx, dout, x: {}, "the second derivative by dout"),
    ],
)
def test_a_kernel_of_the_wrong_form_is_told_what_is_due(role, kernel, words):
    backend = backend_of("negative", lambda x: -x)
    getattr(backend, role)("negative")(kernel)
    with pytest.raises(AssertionError) as caught:
        optest.check(backend, "negative", np.arange(4, dtype=np.float32))
    assert words in str(caught.value)


def test_kernels_may_fill_buffers():
    def grad2(ddx, dout, x, *, out):
        out["x"][...], out["dout"][...] = 0, -ddx

    backend = backend_of("negative", lambda x, *, out: np.negative(x, out=out), out=True)
    backend.tangent("negative")(lambda dx, x, *, out: np.negative(dx, out=out))
    backend.grad2("negative")(grad2)
    assert optest.check(backend, "negative", np.arange(4, dtype=np.float32)).counts["pass"] == 3


def scattered(ufunc, x):
    total = x[0].copy()
    ufunc.at(total, [0, 2, 2, 0], x[1])
    return total


def written(x):
    out = np.zeros((2, 4))
    out[0], out[1, ::2] = x[1] ** 2, np.exp(x[0, :2])
    out *= x[2]
    return out


STEPS = {
    "moves": lambda x: np.concatenate(
        [np.pad(x.T, 1).ravel(), np.where(x > 0, x, 2 * x)[[0, 0], 1:].ravel()]
    ),
    "writes": written,
    "products": lambda x: np.einsum("ij,kj->ik", x, x) @ x[:, 0],
    "folds": lambda x: x.prod(0) + x.max(0) + np.logaddexp.reduce(x) + x.var(0),
    "zeros": lambda x: (x - x[0, 0] * np.eye(3, 4)).prod(1) + np.cumprod(x * [1, 0, 1, 1], 1).sum(1),
    "scans": lambda x: np.cumsum(x, 1) + np.cumprod(x, 0) + np.logaddexp.accumulate(x, 1) + np.sort(x),
    "runs": lambda x: np.maximum.reduceat(x, [0, 2]) + np.add.reduceat(x, [0, 1]),
    "scatters": lambda x: scattered(np.add, x) * scattered(np.maximum, x) + np.bincount([0, 3, 3], x[:, 0]),
    "parts": lambda x: np.abs(np.conj(x + 1j * x[0]) ** 2) + np.exp(x.astype(complex) * 1j).imag,
}


@pytest.mark.parametrize("name", STEPS)
def test_each_rule_gives_the_slope_of_the_plain_function(name):
    function, (x, dx) = STEPS[name], RNG.normal(size=(2, 3, 4))

    def pushed(operands, attrs):
        tangents = Tangents(operands["x"].trace, holds_shifts=False)
        seeded = tangents.seeded(operands["x"], operands["dx"])
        with tangents.pushing():
            return {"out": tangents.of(function(seeded))}

    followed = follow(Trace(), pushed, {"x": x, "dx": dx}, {}, dict.fromkeys(["x", "dx"], x.dtype))
    slope = (function(x + 1e-6 * dx) - function(x - 1e-6 * dx)) / 2e-6
    np.testing.assert_allclose(followed.answers["out"][0].values, slope, 1e-6, 1e-7)


def test_the_audit_kills_a_missing_term_and_a_cut_graph(tmp_path):
    spec = """
        op: times
        reference: ref.py:times
        inputs: {x: {grad: true}, y: {grad: true}}
        cases: [{name: rows, inputs: {x: [3, 11], y: [11]}}]
    """
    specs = write_spec(tmp_path, spec, "def times(x, y): return x * y")
    with Run(Settings((), dtypes=("float32",), checks=("jvp", "grad2"), specs=specs, **QUICK)) as run:
        (fates,) = audit(run, ["times"], [])
    assert {fate.status for fate in fates} == {"killed"}
    kinds = Counter((fate.check, fate.fault) for fate in fates)
    assert (kinds["jvp", "missing term"], kinds["grad2", "cut from the graph"]) == (2, 3)


@pytest.mark.parametrize("factor", [1, 2])
def test_a_tangent_may_ignore_both_a_renorm_and_a_scaling_that_only_backward_does(factor):
    backend = backend_of("embedding", lambda x, weight, **attrs: NUMPY.call("embedding", x, weight, **attrs))
    backend.tangent("embedding")(lambda dweight, x, weight, **attrs: factor * dweight[x])
    case = "embedding/renormed/float32/x.dtype=int64,norm_type=0.5,scale_grad_by_freq=true"
    (result,) = results(backend, "embedding", checks=("jvp",), cases=(case,))
    assert result.status == ("pass" if factor == 1 else "fail")
