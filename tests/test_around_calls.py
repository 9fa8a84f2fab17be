"""What is checked around every call, whatever the op, and the backend options that govern it."""

import itertools

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure, results, write_spec

import optest
from optest._base.layouts import LAYOUTS

SPEC = """
    op: triple
    elementwise: true
    inputs: {x: {grad: true}}
    attrs: {bias: {type: float, default: 0, try: [0.5]}}
    reference: ref.py:triple
    cases: [{name: any, inputs: {x: [..., n]}, extents: {n: [0, 2000]}}]
    errors: [{name: whole, inputs: {x: {shape: [3], dtype: int32}}, raises: TypeError}]
"""


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    specs = write_spec(tmp_path_factory.mktemp("triple"), SPEC, "def triple(x, bias): return 3 * x + bias")
    return lambda *kernels, **options: backend_of("triple", *kernels, specs=specs, **options)


def triple(x):
    return 3 * x


def triple_grad(dout, x):
    return {"x": 3 * dout}


def beside(array, offset):
    """The element `offset` places from the array's first."""
    moved = np.lib.stride_tricks.as_strided(array, (2,), (offset * array.itemsize,))
    return moved[1:]


def test_changed_input(planted):
    failure = first_failure(planted(lambda x: np.multiply(x, 3, out=x)), "triple")
    assert (failure.symptom, failure.tensor) == ("input changed", "x")


def test_changed_cotangent(planted):
    failure = first_failure(planted(triple, lambda dout, x: {"x": np.multiply(dout, 3, out=dout)}), "triple")
    assert (failure.check, failure.tensor) == ("grad", "dout")


def test_gradient_kernel_that_overwrites_the_outputs(planted):
    backend = planted(triple, lambda dout, x, outputs: {"x": np.multiply(dout, 3, out=outputs)})
    assert first_failure(backend, "triple").symptom == "result overwritten"


def test_reused_output_buffer(planted):
    buffers = {}
    backend = planted(lambda x: np.multiply(x, 3, out=buffers.setdefault(x.shape, np.empty_like(x))))
    assert first_failure(backend, "triple").symptom == "result overwritten"


def test_result_cached_by_shape_fails_in_a_single_case(planted):
    cache = {}
    backend = planted(lambda x: cache.setdefault(x.shape, 3 * x).copy())
    assert first_failure(backend, "triple", cases=("triple/any/float32/lead=2x,n=3",)).symptom == "values"


def test_unequal_repeat_unless_declared(planted):
    calls = itertools.count()

    def wobbling(x):
        return np.nextafter(3 * x, np.inf, where=np.isfinite(3 * x), out=3 * x) if next(calls) % 2 else 3 * x

    assert first_failure(planted(wobbling), "triple").symptom == "not repeatable"
    found = assert_passes(planted(wobbling, deterministic=False), "triple", effort="quick")
    assert "deterministic=False" in found[0].relaxed


def test_contiguous_and_aligned_unless_strided(planted):
    seen = []

    def recording(x):
        seen.append(x.flags.c_contiguous and (x.ctypes.data % 64 == 0 or not x.size))
        return 3 * x

    plain = assert_passes(planted(recording), "triple")
    assert all(seen)
    strided = assert_passes(planted(recording, strided=True), "triple")
    assert not all(seen)
    assert [result.case for result in plain] == [result.case for result in strided]


def test_every_layout_catches_ignored_strides(planted):
    def dense(x):
        return 3 * np.lib.stride_tricks.as_strided(x, x.shape, np.empty(x.shape, x.dtype).strides)

    failed = [result for result in results(planted(dense, strided=True), "triple") if result.status == "fail"]
    layouts = {result.properties["x.layout"] for result in failed}
    assert layouts == set(LAYOUTS) - {"contiguous", "offset"}


def test_out_buffers_pass(planted):
    def gradient(dout, x, out):
        out["x"] += 3 * dout

    backend = planted(lambda x, out: np.multiply(x, 3, out=out), out=True)
    backend.grad("triple", out="zeroed")(gradient)
    assert {r.check for r in assert_passes(backend, "triple") if r.status == "pass"} == {"output", "grad"}
    assert backend.call("triple", np.ones(2)).tolist() == [3, 3]


def leaves_last(x, out):
    out.reshape(-1)[:-1] = 3 * x.reshape(-1)[:-1]


def skips_nan(x, out):
    np.multiply(x, 3, out=out, where=~np.isnan(x))


def reads_out(x, out):
    out[...] = 0 * out + 3 * x


def overruns(x, out):
    out[...] = 3 * x
    beside(out, out.size)[...] = 0


def underruns(x, out):
    out[...] = 3 * x
    beside(out, -1)[...] = 0


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (leaves_last, "unwritten"),
        (skips_nan, "unwritten"),
        (reads_out, "reads `out`"),
        (overruns, "1 element past its end"),
        (underruns, "1 element before its start"),
    ],
)
def test_misused_out_buffer(planted, kernel, words):
    assert words in first_failure(planted(kernel, out=True), "triple").message


def test_declared_precision_moves_the_budget(planted):
    def tf32(x):
        return 3 * (x.view(np.uint32) & np.uint32(0xFFFFE000)).view(np.float32)

    assert first_failure(planted(tf32), "triple").symptom == "values"
    found = assert_passes(planted(tf32, precision={"float32": "tf32"}), "triple")
    assert "precision=tf32" in found[0].relaxed
    assert (
        first_failure(planted(lambda x: 3.03 * x, precision={"float32": "tf32"}), "triple").symptom
        == "values"
    )


def test_finite_only(planted):
    def finite(x):
        assert np.isfinite(x).all()
        return 3 * x

    found = assert_passes(planted(finite, finite_only=True), "triple")
    assert {r.status for r in found if r.properties["values"] == "nan_last"} == {"unsupported"}


def test_what_is_not_covered_never_passes(planted):
    found = assert_passes(planted(triple, dtypes=["fp32"]), "triple", ("float32", "float64"), effort="quick")
    passed = {(r.dtype, r.check, r.properties["bias"]) for r in found if r.status != "unsupported"}
    assert passed == {("float32", "output", 0)}


@pytest.mark.parametrize(
    ("rejects", "raised", "status"),
    [
        (None, TypeError, "unsupported"),
        ("exact", TypeError, "pass"),
        ("exact", RuntimeError, "fail"),
        ((RuntimeError,), RuntimeError, "pass"),
        (RuntimeError, KeyError, "fail"),
        (Exception, optest.Unsupported, "unsupported"),
        (Exception, None, "fail"),
    ],
)
def test_error_cases(planted, rejects, raised, status):
    def refusing(x):
        if raised:
            raise raised("no")
        return x

    assert [r.status for r in results(planted(refusing, rejects=rejects), "triple", checks=("error",))] == [
        status
    ]


@pytest.mark.parametrize(
    ("kernels", "words"),
    [
        ([lambda x: None], "is a return statement missing"),
        ([lambda x: (x, x)], "must return one array"),
        ([lambda x: {"out": x}], "must be an array"),
        ([lambda x: 3 * x.astype(float)], "has the dtype float64, wanted float32"),
        ([lambda x: 3 * x[None]], "has the shape"),
        ([triple, lambda dout, x: 3 * dout], "must return a dict"),
        ([triple, lambda dout, x: {"X": 3 * dout}], "did you mean 'x'"),
        ([triple, lambda dout, x: {}], "no gradient for x"),
    ],
)
def test_wrong_return_value(planted, kernels, words):
    assert words in first_failure(planted(*kernels), "triple").message


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda: 0, r"must take \(x\)"),
        (lambda x, *, bais: 0, "did you mean 'bias'"),
        (lambda x, out: 0, "out=True"),
    ],
)
def test_wrong_signature(planted, kernel, words):
    with pytest.raises(ValueError, match=words):
        list(results(planted(kernel), "triple"))


def test_exception_shows_the_kernels_frames_alone(planted):
    failure = first_failure(planted(lambda x: {}["key"]), "triple")
    assert failure.symptom == "KeyError"
    assert [line for line in failure.message.splitlines() if "File " in line and __file__ not in line] == []


def test_saved_state_reaches_the_gradient(planted):
    backend = planted(
        lambda x: optest.Saved(3 * x, 3), lambda dout, x, saved, needs: {needs[0]: saved * dout}
    )
    assert any(
        r.check == "grad" and r.status == "pass" for r in assert_passes(backend, "triple", effort="quick")
    )


def test_kernel_for_an_op_without_a_spec():
    with pytest.raises(ValueError, match="did you mean 'glu'"):
        list(results(backend_of("gluu", triple), "glu"))


def test_a_call_that_some_libraries_define_may_be_accepted():
    def greatest(x, *, axis, keepdims):
        return x.max(None if x.size else axis, keepdims=keepdims, initial=-np.inf)

    backend = backend_of("max", greatest, rejects=ValueError)
    statuses = {(r.properties["case_name"], r.status) for r in results(backend, "max", checks=("error",))}
    assert statuses == {
        ("nothing_to_choose", "inconclusive"),
        ("axis_out_of_range", "fail"),
        ("axis_repeated", "fail"),
    }
