"""What a kernel may overwrite, what it promises of its rows, and views that its library lacks."""

import corpus.views
import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure, results

import optest


def negate_in_place(x):
    return np.negative(x, out=x)


def into_dout(dout, x):
    return {"x": np.negative(dout, out=dout)}


def into_x(dout, x):
    return {"x": np.negative(dout, out=x)}


def into_outputs(dout, x, *, outputs):
    return {"x": np.negative(dout, out=outputs)}


def negate(x):
    return np.negative(x, out=np.empty_like(x))


@pytest.mark.parametrize(
    ("forward", "gradient", "enough", "too_little", "symptom"),
    [
        (negate_in_place, None, ["x"], {"grad": ["x"]}, "input changed"),
        (negate, into_dout, {"grad": ["dout"]}, ["x", "outputs"], "input changed"),
        (negate, into_x, {"grad": "x"}, ["dout"], "input changed"),
        (negate, into_outputs, ["outputs"], ["x", "dout"], "result overwritten"),
        (negate_in_place, into_x, "x", ["dout"], "input changed"),
    ],
)
def test_only_what_is_declared_may_be_overwritten(forward, gradient, enough, too_little, symptom):
    found = assert_passes(
        backend_of("negative", forward, gradient, strided=True, destroys=enough), "negative"
    )
    assert {result.properties["x.layout"] for result in found if result.status == "pass"} >= {"broadcast"}
    backend = backend_of("negative", forward, gradient, destroys=too_little)
    assert first_failure(backend, "negative", effort="quick").symptom == symptom


def test_a_gradient_gets_the_inputs_as_they_were_before_the_forward_kernel_destroyed_them():
    backend = backend_of(
        "sin", lambda x: np.sin(x, out=x), lambda dout, x: {"x": dout * np.cos(x)}, destroys=["x"]
    )
    assert_passes(backend, "sin", effort="quick")


def test_under_autodiff_the_forward_kernel_speaks_for_the_gradient():
    class Autodiff(optest.Backend):
        def vjp(self, forward, inputs, cotangents, needs):
            forward(*inputs.values())
            return into_dout(cotangents[0], None)

    backend = Autodiff("planted")
    backend.op("negative", destroys=["x", "dout"])(negate_in_place)
    assert "grad" in {
        r.check for r in assert_passes(backend, "negative", effort="quick") if r.status == "pass"
    }
    backend.op("negative", destroys=["x"])(negate_in_place)
    assert "its input dout" in first_failure(backend, "negative", effort="quick").message


def test_under_autodiff_too_an_output_is_overwritten_only_by_leave():
    class Autodiff(optest.Backend):
        def vjp(self, forward, inputs, cotangents, needs):
            return into_outputs(cotangents[0], None, outputs=forward(*inputs.values())[0])

    backend = Autodiff("planted")
    backend.op("negative")(negate)
    assert first_failure(backend, "negative", effort="quick").symptom == "result overwritten"
    backend.op("negative", destroys=["outputs"])(negate)
    assert_passes(backend, "negative", effort="quick")


def test_destroying_excuses_neither_an_overrun_nor_a_reused_result():
    def overrun(x):
        np.lib.stride_tricks.as_strided(x, (x.size + 1,), (x.itemsize,))[-1] = 0
        return negate(x)

    buffers = {}

    def reusing(x):
        return np.negative(x, out=buffers.setdefault(x.shape, np.empty_like(x)))

    case = ("negative/any_shape/float32/lead=2x,n=4,x.layout=offset",)
    for kernel, symptom in (overrun, "overrun"), (reusing, "result overwritten"):
        backend = backend_of("negative", kernel, strided=True, destroys=["x", "outputs"])
        assert first_failure(backend, "negative", cases=case).symptom == symptom


def in_order(terms):
    return np.add.accumulate(terms, -1)[..., -1:] if terms.shape[-1] else terms.sum(-1, keepdims=True)


def split_if(is_split):
    return lambda terms: in_order(terms[..., ::-1] if is_split(np.prod(terms.shape[:-1])) else terms)


def by_position(terms):
    is_odd = np.arange(np.prod(terms.shape[:-1], dtype=int)).reshape(*terms.shape[:-1], 1) % 2 == 1
    return np.where(is_odd, in_order(terms[..., ::-1]), in_order(terms))


def rms_norm_of(add_up, in_gradient=in_order, **options):
    def forward(x, weight, *, eps):
        return x / np.sqrt(add_up(x * x) / x.shape[-1] + eps) * weight

    def gradient(dout, x, weight, *, eps):
        root = np.sqrt(in_order(x * x) / x.shape[-1] + eps)
        dx = (dout * weight - x / root * in_gradient(dout * weight * x / root) / x.shape[-1]) / root
        return {"x": dx, "weight": (dout * x / root).sum(tuple(range(x.ndim - 1)))}

    where = " and ".join(["weight is not None", *options.pop("where", [])])
    return backend_of("rms_norm", forward, gradient, where=where, **options)


@pytest.mark.parametrize(
    "add_up", [split_if(lambda rows: rows == 1), split_if(lambda rows: rows > 300), by_position]
)
def test_a_row_whose_bits_depend_on_the_batch_fails_only_if_that_was_promised(add_up):
    assert_passes(rms_norm_of(add_up), "rms_norm", effort="quick")
    failure = first_failure(rms_norm_of(add_up, batch_invariant=True), "rms_norm", effort="quick")
    assert (failure.check, failure.symptom) == ("output", "not batch invariant")
    failure = first_failure(rms_norm_of(in_order, add_up, batch_invariant=True), "rms_norm", effort="quick")
    assert (failure.check, failure.symptom, failure.tensor) == ("grad", "not batch invariant", "x")


def test_other_batches_stay_inside_the_condition():
    def aligned_only(terms):
        assert len(terms) % 16 == 0
        return in_order(terms)

    where = ["x.ndim == 2 and x.shape[0] % 16 == 0"]
    assert_passes(rms_norm_of(aligned_only, where=where, batch_invariant=True), "rms_norm", effort="quick")
    backend = rms_norm_of(split_if(lambda rows: rows <= 16), where=where, batch_invariant=True)
    assert first_failure(backend, "rms_norm", effort="quick").symptom == "not batch invariant"


@pytest.mark.parametrize(
    "op", ["cumsum", "max", "tril", "sort", "transpose", "gather", "concat", "embedding"]
)
def test_an_axis_whose_rows_depend_on_each_other_is_no_batch(op):
    numpy = optest.load_backend("numpy")
    backend = backend_of(op, numpy._registered[op, "forward"].function, batch_invariant=True)
    assert_passes(backend, op, effort="quick")


def test_a_view_that_the_library_lacks_gives_way_to_another():
    seen = []
    backend = corpus.views.WithoutNegativeStrides("planted", strided=True)
    backend.op("negative")(lambda x: seen.append(x.strides) or negate(x))
    case = "negative/any_shape/float32/lead=2x,n=3,x.layout=reversed"
    (result,) = results(backend, "negative", checks=("output",), cases=(case,))
    assert set(seen) == {(24, 8)}
    assert (result.status, result.relaxed) == ("pass", ["stepped in place of a layout that view() refuses"])
