"""Complex cases: their data, their budgets and their gradients. The corpus has more faults."""

from functools import partial

import numpy as np
import planting
import pytest
from authoring import optest_command, write
from planting import assert_passes, backend_of, first_failure

import optest
from optest._cases.ids import parse_id
from optest._oracle.lines import Pointwise
from optest._oracle.objective import objective_of
from optest._oracle.oracle import Oracle
from optest._oracle.slopes import refinements
from optest._spec.catalogue import Catalogue
from optest._trace.array import Trace
from optest._trace.run import follow
from optest._trace.tape import Tape

complex_backend = partial(backend_of, dtypes=["complex64", "complex128"])

REFERENCES = {
    "holomorphic": lambda x, y: np.exp(x) * np.log(y) / np.sqrt(x) + np.tanh(y) ** 2 + x**y + np.arcsinh(y),
    "parts": lambda x, y: x.real * y + 1j * np.imag(y) + np.conj(x) * abs(y) + np.sign(x) * np.angle(y),
    "real result": lambda x, y: np.var(x, 0) + np.linalg.norm(y, axis=0) + (x * y).real,
    "folds": lambda x, y: x.prod(0) + np.cumprod(y, 1) + np.cumsum(x, 0) * y.mean(),
    "products": lambda x, y: x @ y.T + np.einsum("ik,jk->ij", x, y.conj()) + np.vdot(x, y) + np.vecdot(x, y),
    "casts": lambda x, y: np.concatenate([x.real.astype(complex), abs(y), y])[[0, 0, 4, 7]],
}


def data_of(values, dtype="complex64"):
    return (
        parse_id(Catalogue(), f"sqrt/any_shape/{dtype}/lead=empty,n=1025,values={values}").load().inputs["x"]
    )


@pytest.mark.parametrize("name", REFERENCES)
@np.errstate(all="ignore")
def test_a_traced_gradient_is_by_the_real_part_plus_i_times_that_by_the_imaginary(name):
    reference, rng = REFERENCES[name], np.random.default_rng(0)
    x, y, dx, dy = rng.normal(size=(4, 3, 8)).view(complex)
    out, dtypes = reference(x, y), dict.fromkeys("xy", np.dtype("complex64"))
    run = follow(
        Trace(tape=Tape()),
        lambda own, _: {"out": reference(*own.values())},
        {"x": x, "y": y},
        {},
        dtypes,
        "xy",
    )
    np.testing.assert_allclose(run.answers["out"][0].values, out, 1e-12)
    assert not run.trace.has_escaped

    cotangent = rng.normal(size=out.shape) * (out / abs(out))
    gradients = run.gradients(run.adjoints({"out": cotangent.conj()}))
    ahead, behind = (reference(x + step * dx, y + step * dy) for step in (1e-6, -1e-6))
    numeric = np.vdot(cotangent, ahead - behind).real / 2e-6
    assert (np.vdot(gradients["x"], dx) + np.vdot(gradients["y"], dy)).real == pytest.approx(numeric, 1e-6)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_data_reaches_every_quadrant_each_side_of_each_axis_and_the_top_of_the_range(dtype):
    def quadrants(x):
        return set(zip(np.signbit(x.real), np.signbit(x.imag), strict=True))

    axes, near, extreme = (data_of(values, dtype) for values in ("axes", "near_axes", "extreme"))
    for x in (data_of("normal", dtype), axes[axes.imag == 0], axes[axes.real == 0], near, extreme):
        assert len(quadrants(x)) == 4
    assert 0 < np.abs(near.imag / near.real).min() < np.finfo(dtype).eps
    assert np.finfo(dtype).max / 2 < np.abs(extreme).max() < np.inf


def test_an_error_counts_against_the_modulus_and_not_against_a_part():
    def off_by(roundings):
        def exp(x):
            out = np.exp(x.astype(complex))
            return np.asarray(out + 1j * roundings * 2.0**-24 * np.abs(out)).astype(x.dtype)

        return complex_backend("exp", exp, values={"only": ["near_axes", "axes"]})

    assert_passes(off_by(2), "exp", "complex64", effort="quick")
    assert first_failure(off_by(300), "exp", "complex64", effort="quick").symptom == "values"


def test_a_nan_in_the_data_may_not_come_out_as_an_infinity():
    backend = complex_backend("log", lambda x: np.asarray(np.log(np.where(np.isnan(x), 0, x))))
    assert "values=nan_" in first_failure(backend, "log", "complex64").case


def test_a_move_keeps_the_other_part_beside_an_infinity():
    backend = complex_backend("negative", lambda x: np.asarray(x * np.complex64(-1)))
    assert "nan" in first_failure(backend, "negative", "complex64").message


def test_a_forgotten_conjugate_is_named():
    backend = complex_backend("exp", np.exp, lambda dout, x: {"x": dout * np.exp(x)})
    assert "conjugate is forgotten" in first_failure(backend, "exp", "complex64", effort="quick").pattern


def test_a_real_result_where_a_complex_one_is_due_fails():
    backend = complex_backend("exp", lambda x: np.exp(x).real)
    assert first_failure(backend, "exp", "complex64", effort="quick").symptom == "dtype"


@pytest.mark.parametrize("elementwise", [True, False])
def test_differences_alone_judge_each_part_where_the_reference_cannot_be_followed(tmp_path, elementwise):
    spec = f"""
        op: twist
        dtypes: [complex64]
        elementwise: {elementwise}
        inputs: {{x: {{grad: true}}}}
        reference: ref.py:twist
        values: {{only: [normal, axes]}}
        cases: [{{name: some, inputs: {{x: [3, 5]}}}}]
    """
    code = "def twist(x):\n    return np.vectorize(lambda z: z * z.conjugate() + z**2, [complex])(x)"
    specs = planting.write_spec(tmp_path, spec, code)

    def backend(imaginary_factor):
        def gradient(dout, x):
            right = 2 * dout.real * x + 2 * dout * x.conj()
            return {"x": right.real + np.complex64(1j * imaginary_factor) * right.imag}

        return complex_backend("twist", lambda x: x * x.conj() + x * x, gradient, specs=specs)

    assert {one.status for one in assert_passes(backend(1), "twist", "complex64", effort="quick")} == {"pass"}
    failure = first_failure(backend(1.01), "twist", "complex64", effort="quick")
    assert failure.message.startswith("the imaginary part of the gradient of x")


def test_a_real_input_may_have_a_complex_result(tmp_path):
    spec = """
        op: turn
        inputs: {x: {grad: true}}
        reference: ref.py:turn
        cases: [{name: some, inputs: {x: [3, 5]}}]
    """
    specs = planting.write_spec(tmp_path, spec, "def turn(x):\n    return np.exp(1j * x)")

    def backend(sign):
        def gradient(dout, x, *, outputs):
            return {"x": sign * (dout * outputs.conj()).imag}

        return backend_of("turn", lambda x: np.exp(1j * x), gradient, specs=specs)

    assert_passes(backend(1), "turn", effort="quick")
    assert first_failure(backend(-1), "turn", effort="quick").check == "grad"


def test_the_parts_of_a_draw_must_be_independent():
    def normal_(x, *, mean, std, seed):
        x[...] = np.random.default_rng(seed).normal(mean, std / 2**0.5, x.shape) * (1 + 1j)
        return x

    assert first_failure(complex_backend("normal_", normal_), "normal_", "complex64", effort="quick")


def test_a_callers_own_arrays_are_checked():
    x = np.array([complex(-4, 0.0), complex(-4, -0.0)], np.complex64)
    optest.check(optest.load_backend("numpy"), "sqrt", x)
    with pytest.raises(AssertionError, match="branch cut"):
        optest.check(complex_backend("sqrt", lambda x: np.sqrt(x + 0)), "sqrt", x)


def test_a_spec_that_only_inherits_complex_dtypes_is_not_linted_in_them(tmp_path):
    write(tmp_path / "ref.py", "import numpy as np\n\ndef root(x):\n    return np.cbrt(x)\n")
    text = "op: root\nextends: exp\nreference: ref.py:root\n"
    assert optest_command("lint", write(tmp_path / "root.yaml", text)).status == 0
    assert optest_command("lint", write(tmp_path / "root.yaml", text + "dtypes: [complex64]\n")).status == 2


def test_differences_take_no_slope_from_a_step_past_a_branch_point():
    objective = objective_of(
        Oracle(parse_id(Catalogue(), "pow/same_shape/complex128/lead=15x,n=31,values=tiny"))
    )
    x, y = (objective.point[name].reshape(-1) for name in "xy")
    with np.errstate(all="ignore"):
        *_, slopes = refinements(Pointwise(objective, "x"))
    right = (objective.weights * y * x ** (y - 1)).real
    assert np.isfinite(slopes.value).mean() > 0.5
    assert not (np.abs(slopes.value - right) > 100 * (slopes.error + slopes.kink)).any()


def test_pytest_makes_no_item_for_a_dtype_that_no_backend_names(pytester):
    write(pytester.path / "root.yaml", "op: root\nextends: exp\n")
    backend = "import optest\nbackend = optest.Backend('mine', dtypes=['complex64'])\nbackend.op('root')(abs)"
    write(pytester.path / "mine.py", backend)
    listing = pytester.runpytest_subprocess("--optest-backend=mine.py", "--collect-only", "-q", "root.yaml")
    assert "root[float32]" in listing.stdout.str() and "root[complex64]" in listing.stdout.str()
    assert "root[complex128]" not in listing.stdout.str()


def test_a_complex_answer_for_an_output_that_is_stated_to_be_real_is_the_specs_fault(tmp_path):
    write(tmp_path / "ref.py", "def turn(x):\n    return x * 1j\n")
    text = "op: turn\nextends: exp\nreference: ref.py:turn\noutputs: {out: {dtype: float32}}\n"
    done = optest_command("lint", write(tmp_path / "turn.yaml", text))
    assert done.status == 2 and "is complex, but its dtype is float32" in done.text
