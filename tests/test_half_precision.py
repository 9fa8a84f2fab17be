"""Budgets in a half type alone: what must fail, what must pass, and what a kernel or a spec may declare."""

import ml_dtypes
import numpy as np
import pytest
from corpus._parts import truncated
from corpus.production import HalfSumMatmul, Tf32Matmul, Winograd
from planting import assert_passes, backend_of, first_failure, results, write_spec
from scipy import special

import optest
from optest._base.errors import UsageError
from optest._spec.catalogue import Catalogue
from optest._tools.authoring.lint import lint

NORM = "x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-3) * weight"
MANY_ROWS = "mine/rows/{}/m=200,n=96"


@pytest.fixture
def norm(tmp_path):
    """A user's spec with nothing but a reference, and kernels in float32 whose results `spoil` may change."""

    def make(
        dtype, spoil=lambda name, values: values, reference=NORM, weight="{grad: true}", keys="", **options
    ):
        spec = f"""
            op: mine
            inputs: {{x: {{grad: true}}, weight: {weight}}}
            reference: ref.py:mine
            cases: [{{name: rows, inputs: {{x: [m, n], weight: [n]}}, extents: {{m: [1, 257], n: [1, 257]}}}}]
            {keys}
        """

        def parts(x):
            rstd = 1 / np.sqrt(np.square(x, dtype=np.float32).mean(-1, keepdims=True) + np.float32(1e-3))
            return x.astype(np.float32) * rstd, rstd

        def forward(x, weight):
            return spoil("out", parts(x)[0] * weight.astype(np.float32)).astype(x.dtype)

        def gradient(dout, x, weight):
            (normal, rstd), dout = parts(x), dout.astype(np.float32)
            scaled = dout * weight.astype(np.float32)
            dx = rstd * (scaled - normal * (scaled * normal).mean(-1, keepdims=True))
            dweight = (dout * normal.astype(x.dtype).astype(np.float32)).sum(0)  # Llama's order of casts.
            return {
                "x": spoil("x", dx).astype(x.dtype),
                "weight": spoil("weight", dweight).astype(weight.dtype),
            }

        specs = write_spec(tmp_path, spec, f"def mine(x, weight):\n    return {reference}")
        return backend_of("mine", forward, gradient, specs=specs, dtypes=[dtype], **options)

    return make


def spoiling(tensor, change):
    return lambda name, values: change(values) if name == tensor else values


def failure_on_many_rows(backend, dtype="bfloat16"):
    return first_failure(backend, "mine", dtype, cases=(MANY_ROWS.format(dtype),))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_a_sound_kernel_passes_with_no_facts_stated(norm, dtype):
    assert_passes(norm(dtype), "mine", dtype)


@pytest.mark.parametrize("tensor", ["out", "x", "weight"])
@pytest.mark.parametrize(("dtype", "error"), [("bfloat16", 0.012), ("bfloat16", -0.012), ("float16", 0.002)])
def test_a_small_uniform_error_fails_the_whole_tensor(norm, tensor, dtype, error):
    failure = failure_on_many_rows(norm(dtype, spoiling(tensor, lambda values: values * (1 + error))), dtype)
    assert failure.tensor == tensor
    factor = float(failure.message.partition("as a whole tensor: ")[2].split()[0])
    assert factor == pytest.approx(1 + error, abs=abs(error) / 10)


@pytest.mark.parametrize("tensor", ["out", "x"])
@pytest.mark.parametrize("factor", [0, 2, 1.1])
@pytest.mark.parametrize(
    ("part", "words"),
    [(np.s_[131], "row 131"), (np.s_[:, 57], "column 57"), (np.s_[64:72, 40:48], "rows 64 to 71")],
)
def test_a_wrong_row_column_or_tile_fails_and_is_named(norm, tensor, factor, part, words):
    def change(values):
        values[part] *= factor
        return values

    failure = failure_on_many_rows(norm("bfloat16", spoiling(tensor, change)))
    assert failure.tensor == tensor
    assert words in failure.pattern


@pytest.mark.parametrize(
    ("part", "words"), [(np.s_[131], "in row [131]:"), (np.s_[:, 57], "in column 57:"), (np.s_[:], "in row")]
)
def test_noise_that_no_element_shows_fails_its_row_or_column(norm, part, words):
    def change(values):
        values[part] *= 1 + 0.024 * np.resize([1, -1], values[part].shape)
        return values

    failure = failure_on_many_rows(norm("bfloat16", spoiling("out", change)))
    assert words in failure.message
    assert "each element alone is within its budget" in failure.pattern


@pytest.mark.parametrize("tensor", ["out", "x"])
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_truncation_is_reported_as_bias(norm, tensor, dtype):
    backend = norm(dtype, spoiling(tensor, lambda values: truncated(values, np.dtype(dtype))))
    failure = failure_on_many_rows(backend, dtype)
    assert (failure.symptom, failure.tensor) == ("biased", tensor)
    assert "towards zero" in failure.message


def test_an_exact_op_may_not_truncate_either():
    backend = backend_of("multiply", lambda x, y: truncated(x.astype(float) * y.astype(float), x.dtype))
    assert first_failure(backend, "multiply", "bfloat16", effort="quick").symptom == "biased"


@pytest.mark.parametrize("factor", [1 - 2**-8, 1 + 2**-8])
def test_a_rounded_constant_is_no_bias(norm, factor):
    backend = norm("bfloat16", lambda name, values: values * factor)
    assert_passes(backend, "mine", "bfloat16", cases=(MANY_ROWS.format("bfloat16"),))


CASTS = [
    "x.astype(np.float32)",
    "np.asarray(x, dtype=np.float32)",
    "np.array(x, 'float32')",
    "np.add(x, 0, dtype=np.float32)",
    "x.astype(np.float16).astype(float)",
]


@pytest.mark.parametrize("cast", CASTS)
def test_a_cast_in_a_reference_loses_nothing(norm, cast):
    reference, settings = f"(lambda x: {NORM})({cast})", {"effort": "quick", "checks": ("grad",)}
    assert_passes(norm("float32", reference=reference), "mine", **settings)

    def without_a_term(dout, x, weight):
        rstd = 1 / np.sqrt((x * x).mean(-1, keepdims=True) + np.float32(1e-3))
        return {"x": rstd * dout * weight, "weight": (dout * x * rstd).sum(0)}

    sound = norm("float32", reference=reference)
    wrong = backend_of(
        "mine", lambda x, weight: sound.call("mine", x, weight), without_a_term, specs=sound._specs
    )
    assert next(results(wrong, "mine", **settings)).status == "fail"


@pytest.mark.parametrize(
    ("cast", "words"),
    [
        ("np.float32(x)", "ref.py:4"),
        ("np.frombuffer(x.tobytes()).reshape(x.shape).astype(np.float32)", "op.yaml:4"),
    ],
)
def test_a_cast_that_cannot_be_undone_is_refused_with_its_line(norm, cast, words):
    backend = norm("float32", reference=f"(lambda x: {NORM})({cast})")
    result = next(results(backend, "mine", cases=(MANY_ROWS.format("float32"),)))
    assert result.status == "error"
    assert "loses precision" in result.message
    assert words in result.message
    assert any(words in problem.text for problem in lint(Catalogue(backend._specs)["mine"]))


def test_a_reference_that_raises_under_noise_lets_nothing_more_pass(norm):
    strict = f"({NORM}) * [1][int(np.abs(x * 1 - x).max() > 0)]"
    for tensor in ("out", "x"):
        backend = norm("bfloat16", spoiling(tensor, lambda values: values * 1.5), reference=strict)
        case, check = MANY_ROWS.format("bfloat16"), "output" if tensor == "out" else "grad"
        assert first_failure(backend, "mine", "bfloat16", cases=(case,), checks=(check,)).tensor == tensor


def test_one_input_sweeps_its_own_dtype_and_the_cases(norm):
    mixed = "{grad: true, dtype: [float32, {like: x}]}"
    found = assert_passes(norm("bfloat16", weight=mixed), "mine", "bfloat16")
    assert {result.properties["weight.dtype"] for result in found} == {"float32", "like_x"}
    for dtype in ("float32", "like_x"):
        backend = norm("bfloat16", spoiling("weight", lambda values: values * 1.02), weight=mixed)
        case = f"{MANY_ROWS.format('bfloat16')},weight.dtype={dtype}"
        assert first_failure(backend, "mine", "bfloat16", cases=(case,)).tensor == "weight"


def test_a_stated_floor_still_widens_the_budget(norm):
    def shifted(name, values):
        return values + np.resize([1e-3, -1e-3], values.shape)

    assert failure_on_many_rows(norm("float32", shifted), "float32")
    backend = norm("float32", shifted, keys="accuracy: {floor: 1e4, grad_floor: 1e4}")
    assert_passes(backend, "mine", cases=(MANY_ROWS.format("float32"),))


def test_a_formula_allows_for_steps_that_the_reference_avoids(tmp_path):
    def kernel(x):
        return np.exp(np.minimum(x, 1)) - 1

    def status(formula):
        spec = f"""
            op: mine
            inputs: [x]
            reference: ref.py:mine
            {formula}
            cases: [{{name: small, inputs: {{x: {{shape: [99], range: [1e-4, 1e-3]}}}}}}]
        """
        code = "mine = np.expm1\ndef usual(x): return np.exp(x) - 1\ndef other(x): return x"
        backend = backend_of("mine", kernel, specs=write_spec(tmp_path, spec, code))
        problems = [problem.text for problem in lint(Catalogue(backend._specs)["mine"])]
        return next(results(backend, "mine", effort="quick")).status, problems

    assert status("") == ("fail", [])
    assert status("formula: ref.py:usual") == ("pass", [])
    assert "gives another out than the reference does" in status("formula: ref.py:other")[1][0]


def test_another_reference_does_not_inherit_a_formula(tmp_path):
    spec = "op: mine\nextends: gelu\nreference: ref.py:mine"
    assert Catalogue(write_spec(tmp_path, spec, "def mine(x): return x"))["mine"].formula is None
    assert Catalogue(write_spec(tmp_path, "op: mine\nextends: gelu", ""))["mine"].formula


@pytest.mark.parametrize(
    ("model", "case", "advice", "relaxed"),
    [
        (
            HalfSumMatmul,
            "matmul/stacks/float16/lead=2x,m=4,k=8193,n=3",
            'accumulate="float16"',
            "accumulate=float16",
        ),
        (Winograd, "conv2d/three_by_three/bfloat16/values=wide", "normwise=True", "normwise=True"),
        (Tf32Matmul, "matmul/whole_tiles/float32", 'precision={"float32": "tf32"}', "precision=tf32"),
    ],
)
def test_a_near_miss_names_the_declaration_that_explains_it(model, case, advice, relaxed):
    dtype, undeclared = case.split("/")[2], type("Undeclared", (model,), {"options": {}})
    failure = first_failure(undeclared.backend(dtype), model.op, dtype, cases=(case,))
    assert f"would pass with {advice}" in failure.pattern
    assert relaxed in assert_passes(model.backend(dtype), model.op, dtype, cases=(case,))[0].relaxed


@pytest.mark.parametrize("declared", [{}, {"accumulate": "bfloat16"}, {"normwise": True}])
def test_no_declaration_is_advised_for_a_wrong_factor_or_hides_one(norm, declared):
    backend = norm("bfloat16", spoiling("out", lambda values: values * 1.2), **declared)
    assert "would pass" not in first_failure(backend, "mine", "bfloat16").pattern


def test_accumulate_takes_only_floating_dtypes():
    with pytest.raises(UsageError, match="accumulate takes a floating dtype"):
        optest.Backend("mine", accumulate="int32")


@pytest.fixture
def factorisation(tmp_path):
    def make(kernel):
        spec = """
            op: mine
            inputs: [x]
            outputs: [q, r]
            properties: ref.py:holds
            values: {only: [normal, wide, constant]}
            cases: [{name: tall, inputs: {x: [m + n, n]}, extents: {m: [0, 65], n: [1, 33]}}]
        """
        code = """
            def holds(outputs, x):
                q, r = outputs
                assert optest.close(q @ r, x)
                optest.close(q.T @ q, np.eye(len(r)))
        """
        return backend_of("mine", kernel, specs=write_spec(tmp_path, spec, code))

    return make


def qr(x, spoil=1.0):
    q, r = np.linalg.qr(x.astype(np.promote_types(x.dtype, np.float32)))
    return (q * spoil).astype(x.dtype), (r / spoil).astype(x.dtype)


@pytest.mark.parametrize(
    ("dtype", "spoil"), [("bfloat16", 1.01), ("float32", 1.00002), ("float64", 1 + 1e-13)]
)
def test_close_has_a_budget_for_each_dtype(factorisation, dtype, spoil):
    found = assert_passes(factorisation(qr), "mine", dtype)
    assert 0 < max(result.budget_used for result in found) <= 1
    failure = first_failure(factorisation(lambda x: qr(x, spoil)), "mine", dtype)
    assert failure.symptom == "property"
    assert "q.T @ q" in failure.message
    assert failure.budget_used > 1


def test_close_is_only_for_properties():
    with pytest.raises(UsageError, match="properties"):
        optest.close(np.ones(2, ml_dtypes.bfloat16), 1)


def test_a_broadcast_cotangents_rounded_products_are_no_bias():
    def gradient(dout, x):
        return {"x": dout * np.float16(2 / np.sqrt(np.pi)) * np.exp(-(x * x))}

    backend = backend_of("erf", lambda x: special.erf(x.astype(float)).astype(x.dtype), gradient)
    case = "erf/any_shape/float16/lead=8193x,n=2,values=same_sign,x.layout=stepped,dout.layout=broadcast"
    assert_passes(backend, "erf", "float16", cases=(case,))
