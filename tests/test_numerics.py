"""Budgets and numeric gradients, on users' specs that state few facts or none."""

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure, results, run_of, write_spec
from scipy import special, stats

import optest
from optest._checks import huge
from optest._engine.diagnosis import diagnose
from optest._oracle.statistics import ranks

HALVES = ("float16", "bfloat16")


@pytest.fixture
def user_op(tmp_path):
    def make(reference, keys="", shape="[..., n]"):
        spec = f"""
            op: mine
            inputs: {{x: {{grad: true}}}}
            reference: ref.py:mine
            cases: [{{name: any, inputs: {{x: {shape}}}}}]
            {keys}
        """
        specs = write_spec(tmp_path, spec, f"def mine(x): return {reference}")
        return lambda *kernels, **options: backend_of("mine", *kernels, specs=specs, **options)

    return make


def in_float32(function):
    def kernel(*arrays):
        got = function(*(array.astype(np.float32) for array in arrays))
        return (
            {"x": got["x"].astype(arrays[0].dtype)} if isinstance(got, dict) else got.astype(arrays[0].dtype)
        )

    return kernel


def running_sum(x):
    return np.cumsum(np.concatenate([np.zeros((*x.shape[:-1], 1), x.dtype), x], -1), -1, x.dtype)[..., -1]


def spread(dout, x):
    return {"x": dout[..., None] + np.zeros_like(x)}


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_a_plain_loop_passes_with_no_facts_stated(user_op, dtype):
    assert_passes(user_op("x.sum(-1)")(in_float32(running_sum), spread), "mine", dtype)


@pytest.mark.parametrize("dtype", HALVES)
def test_a_half_accumulator_fails(user_op, dtype):
    assert first_failure(user_op("x.sum(-1)")(running_sum), "mine", dtype).symptom == "values"


def test_one_term_lost_from_a_long_sum_shows_on_small_integers(user_op):
    def lossy(x):
        return x[..., : -1 if x.shape[-1] > 65536 else None].sum(-1)

    found = results(user_op("x.sum(-1)", "accuracy: {exact_sums: true}")(lossy), "mine")
    assert "integers" in {result.properties["values"] for result in found if result.status == "fail"}


def test_zeros_fail_a_long_softmax(user_op):
    softmax = user_op("np.exp(x - x.max(initial=0)) / np.exp(x - x.max(initial=0)).sum()", shape="[n]")
    assert (
        first_failure(softmax(np.zeros_like), "mine", cases=("mine/any/float32/n=70001",)).symptom == "values"
    )


def test_exact_ops_get_no_budget(user_op):
    exact = user_op("np.floor(x)", "accuracy: {exact: true}")
    assert_passes(exact(np.floor), "mine", effort="quick")
    assert "allowed ±0;" in first_failure(exact(lambda x: np.nextafter(np.floor(x), np.inf)), "mine").message


def test_masks_and_alternatives(user_op):
    either = user_op("optest.AnyOf(np.ma.masked_where(x > 1, x), -x)")
    assert_passes(either(lambda x: np.abs(np.minimum(x, 1))), "mine", effort="quick", checks=("output",))
    assert first_failure(either(lambda x: 2 * x), "mine").symptom == "values"


def test_a_case_that_zeros_would_pass_is_not_counted(user_op):
    cancelling = user_op("(x + 1e-3) - x", "accuracy: {floor: 100}")
    found = results(cancelling(np.zeros_like), "mine", "bfloat16", cases=("mine/any/bfloat16/lead=2x,n=3",))
    assert next(found).status == "inconclusive"


def test_a_result_that_is_all_unspecified_says_so():
    with pytest.raises(AssertionError, match=r"was not checked: .* leaves the result unspecified"):
        optest.check("numpy", "clip", np.float32([-2, 0, 6]), min=2.0, max=1.0)


def test_a_fault_in_the_reference_is_an_error_not_a_failure(user_op):
    result = next(results(user_op("x.nothing")(np.copy), "mine"))
    assert result.status == "error"
    assert "ref.py" in result.message


def maximum(x):
    return x.max(-1, initial=-np.inf)


def is_top(x):
    return (x == maximum(x)[..., None]).astype(x.dtype)


SUBGRADIENTS = {
    "even": (True, lambda top: top / top.sum(-1, keepdims=True)),
    "first": (True, lambda top: top * (top.cumsum(-1) == 1)),
    "all": (False, lambda top: top),
    "none": (False, lambda top: top * (top.sum(-1, keepdims=True) == 1)),
}


@pytest.mark.parametrize("dtype", ["bfloat16", "float64"])
@pytest.mark.parametrize("name", SUBGRADIENTS)
def test_ties_must_share_out_the_whole_cotangent(user_op, name, dtype):
    is_valid, share = SUBGRADIENTS[name]

    def gradient(dout, x):
        return {"x": (dout.astype(float)[..., None] * share(is_top(x).astype(float))).astype(x.dtype)}

    keys = "accuracy: {exact: true, terms: 1}\n            extents: {n: [1, 2000], ...: [0, 70]}"
    backend = user_op("x.max(-1, initial=-np.inf)", keys)(maximum, gradient)
    if is_valid:
        assert_passes(backend, "mine", dtype, checks=("grad",))
    else:
        assert first_failure(backend, "mine", dtype, checks=("grad",)).symptom == "values"


@pytest.mark.parametrize(("factor", "status"), [(2, "pass"), (2.01, "fail")])
def test_equal_values_with_no_kink_between_them_may_round(user_op, factor, status):
    def gradient(dout, x):
        mean = np.nextafter(x.mean(-1, keepdims=True), np.float32(np.inf))
        return {"x": factor * dout[..., None] * (x - mean) / x.shape[-1]}

    backend = user_op("x.var(-1)")(lambda x: x.var(-1), gradient)
    cases = tuple(f"mine/any/float32/lead=2x,n=65,values={values}" for values in ("constant", "ties"))
    constant, tied = results(backend, "mine", cases=cases, checks=("grad",))
    assert (constant.status, tied.status) == ("pass", status)


def test_a_saturated_erf_may_round_its_exponent():
    def gradient(dout, x):
        return {"x": (dout * np.exp(-(x * x).astype(float)) * 2 / np.sqrt(np.pi)).astype(x.dtype)}

    backend = backend_of("erf", lambda x: special.erf(x.astype(float)).astype(x.dtype), gradient)
    cases = ("erf/any_shape/bfloat16/lead=2x,n=8193,values=wide",)
    assert_passes(backend, "erf", "bfloat16", cases=cases, checks=("grad",))


def test_a_saturated_gradient_may_be_all_zeros():
    def gradient(dout, x, *, outputs):
        return {"x": (dout * (1 - outputs.astype(np.float32) ** 2)).astype(x.dtype)}

    case = "tanh/any_shape/bfloat16/lead=2x,n=8193,values=offset"
    assert_passes(
        backend_of("tanh", lambda x: np.tanh(x), gradient), "tanh", "bfloat16", cases=(case,), seed=1
    )


def test_the_gradient_of_pow_may_flush_its_power():
    def power(x, y):
        out = x**y
        return np.where(np.abs(out) < np.finfo(x.dtype).smallest_normal, 0, out)

    def gradient(dout, x, y):
        return {"x": dout * y * power(x, y - 1), "y": dout * power(x, y) * np.log(x)}

    x, y = np.float32([0.5, 1.5]), np.float32([127.5, 2])
    optest.check(backend_of("pow", power, gradient), "pow", x, y)


def test_the_first_power_of_zero_has_a_slope_of_one():
    def kernel(at_zero):
        def gradient(dout, x, y):
            slopes = np.where(x == 0, at_zero, y * x ** (y - 1)), np.where(x == 0, 0, x**y * np.log(x))
            return {"x": dout * slopes[0], "y": dout * slopes[1]}

        return backend_of("pow", np.power, gradient)

    x, y = np.float32([0, 2]), np.float32([1, 1])
    optest.check(kernel(1), "pow", x, y)
    with pytest.raises(AssertionError, match=r"the gradient of x at \[0\]"):
        optest.check(kernel(0), "pow", x, y)


@pytest.mark.parametrize(
    ("at_zero", "is_valid"), [(0, True), (0.5, True), (1, True), (2, False), (np.nan, False)]
)
def test_any_slope_between_the_two_sides_passes_at_a_kink(user_op, at_zero, is_valid):
    def gradient(dout, x):
        return {"x": dout * np.where(x == 0, at_zero, x > 0).astype(x.dtype)}

    backend = user_op("np.maximum(x, 0)", "elementwise: true")(lambda x: np.maximum(x, 0), gradient)
    found = results(
        backend, "mine", cases=("mine/any/float32/lead=2x,n=65,values=zero_one",), checks=("grad",)
    )
    assert next(found).status == ("pass" if is_valid else "fail")


@pytest.mark.parametrize("keys", ["", "elementwise: true"])
def test_a_finite_gradient_must_come_back_finite(user_op, keys):
    def overflowing(dout, x):
        return {"x": dout * np.exp(-x) / (1 + np.exp(-x)) ** 2}

    facts = f"{keys}\n            accuracy: {{underflow: 1, grad_floor: 1}}"
    backend = user_op("1 / (1 + np.exp(-x))", facts)(lambda x: 1 / (1 + np.exp(-x)), overflowing)
    assert "got nan" in first_failure(backend, "mine", checks=("grad",)).message


@pytest.mark.parametrize("dtype", [*HALVES, "float32", "float64"])
def test_one_wrong_element_in_the_middle_of_a_gradient(user_op, dtype):
    def gradient(dout, x):
        dx = np.flip(np.cumsum(np.flip(dout.astype(float), -1), -1), -1)
        dx.flat[dx.size // 3] *= 1.5 if x.dtype == dtype else 1
        return {"x": dx.astype(x.dtype)}

    backend = user_op("np.cumsum(x, -1)")(lambda x: np.cumsum(x.astype(float), -1).astype(x.dtype), gradient)
    failure = first_failure(
        backend, "mine", dtype, cases=(f"mine/any/{dtype}/lead=30x,n=9",), checks=("grad",)
    )
    assert failure.message.startswith("the gradient of x at [10, 0]")


def test_steps_that_span_whole_periods_raise_no_alarm(user_op):
    backend = user_op("np.sin(x)")(np.sin, lambda dout, x: {"x": dout * np.cos(x)})
    assert_passes(backend, "mine", "float64", checks=("grad",))


def test_autodiff_stands_in_for_gradient_kernels(user_op):
    class Complex(optest.Backend):
        def vjp(self, forward, inputs, cotangents, needs):
            return {"x": cotangents[0] * forward(inputs["x"] + 1e-30j)[0].imag * 1e30}

    backend = Complex("complex-step", specs=user_op("x * x", "elementwise: true")(np.square)._specs)
    backend.op("mine")(np.square.__call__)
    assert "grad" in {
        r.check for r in assert_passes(backend, "mine", "float64", effort="quick") if r.status == "pass"
    }


@pytest.mark.parametrize(("index", "status"), [(np.int64, "pass"), (np.int16, "fail")])
def test_offsets_that_wrap_in_a_huge_tensor(user_op, monkeypatch, index, status):
    def doubling(x):
        return 2 * x.ravel()[
            np.arange(x.size).astype(index).astype(int) & (2**15 - 1 if index == np.int16 else -1)
        ].reshape(x.shape)

    monkeypatch.setattr(huge, "ELEMENTS", 2**15)
    backend = user_op("2 * x")(doubling)
    assert {result.status for result in results(backend, "mine", checks=("huge",))} == {status}
    assert "huge" not in {result.check for result in results(backend, "mine", effort="quick")}


def test_the_example_of_a_huge_failure_fails_again_when_named(user_op, monkeypatch):
    def doubling(x):
        return np.where(np.arange(x.size).reshape(x.shape) < 2**15, 2 * x, 0)

    monkeypatch.setattr(huge, "ELEMENTS", 2**15)
    backend = user_op("2 * x")(doubling)
    with run_of(backend, "mine", "float32", checks=("huge",)) as run:
        (finding,) = diagnose(run, [next(run.results(run.units[0]))])
    again = results(backend, "mine", checks=("huge",), cases=(finding.example.case,))
    assert [result.status for result in again] == ["fail"]


@pytest.mark.parametrize(
    ("case", "seed"),
    [
        pytest.param("embedding_bag/bags/float32/n=32769,b=1,v=1,d=1,x.dtype=int64", 0, id="a repeated term"),
        pytest.param(
            "attention/grouped_heads/float64/b=3,g=4,h=2,n=4,d=2,s=2,values=wide", 1, id="a steep step"
        ),
        pytest.param("add/scalar_y/float32/k=4,values=constant", 0, id="a tie with a scalar"),
        pytest.param(
            "swiglu/any_shape/float64/lead=4x,n=31,values=wide,x.layout=transposed",
            1,
            id="a witness that underflows",
        ),
        pytest.param(
            "embedding_bag/bags/float32/n=2049,b=2,v=1,d=2,values=integers,x.dtype=int64",
            0,
            id="runs that cancel",
        ),
    ],
)
def test_hard_cases_raise_no_alarm(case, seed):
    op, _, dtype, _ = case.split("/")
    assert_passes(optest.load_backend("numpy"), op, dtype, cases=(case,), seed=seed)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "bool", "int8"])
@pytest.mark.parametrize("shift", [0, np.linspace(0, 0.1, 100)])
def test_narrow_draws_get_the_ranks_that_they_would_get_one_by_one(dtype, shift):
    dtype = np.dtype(dtype)
    law = stats.bernoulli(0.3 + shift) if dtype.kind in "bi" else stats.norm(shift)
    draws = law.rvs((60, 100), random_state=0).astype(dtype)
    narrow, wide = (ranks(one, law, dtype, np.random.default_rng(0)) for one in (draws, draws.astype(float)))
    np.testing.assert_equal(narrow, wide)


def test_no_gradient_is_due_through_the_least_integer():
    # Its absolute value is negative.
    flat = backend_of("cast", lambda x, *, dtype: x.astype(dtype), lambda dout, x, *, dtype: {"x": 0 * x})
    found = results(flat, "cast", cases=("cast/magnitudes/float32/values=wide,dtype=int8",), seed=1)
    assert {result.status for result in found} == {"pass"}


def test_a_small_coefficient_may_take_a_value_through_the_subnormals():
    small = np.float32(5e-3)
    backend = backend_of("tanh", lambda x: np.where(abs(x) < 1e-9, x * small / small, np.tanh(x)))
    assert_passes(backend, "tanh", cases=("tanh/any_shape/float32/lead=2x,n=8193,values=extreme",))
