"""A spec's `canonical`: any right answer passes, a wrong one fails, and what it cannot check is no pass."""

import json
import os
import runpy
import sys

import numpy as np
import pytest
from authoring import optest_command
from planting import assert_passes, backend_of, first_failure, results, write_spec
from safetensors.numpy import load_file, save_file

import optest

SPEC = """
op: modes
dtypes: [float32, float64]
inputs:
  x: {grad: true, special: false}
outputs: [w, v]
reference: ref.py:modes
canonical: ref.py:form
cases:
  - {name: few, inputs: {x: [2, 4, 4]}}
  - {name: repeated, inputs: {x: {shape: [3, 3], value: 1}}}
"""
REFERENCE = "def modes(x):\n    return np.linalg.eigh((x + x.mT) / 2)\n"
UNFOLLOWED_REFERENCE = """
import scipy.linalg

def modes(x):
    found = [scipy.linalg.eigh((one + one.T) / 2) for one in np.reshape(x, (-1, *x.shape[-2:]))]
    return np.reshape([w for w, _ in found], x.shape[:-1]), np.reshape([v for _, v in found], x.shape)
"""
FORMS = {
    "projectors": "w, np.einsum('...ik,...jk->...kij', v, v)",
    "by name": "{'values': outputs['w'], 'vectors': v * np.sign(v[..., :1, :])}",
    "with the input": "w, v * (x @ v), v * v[..., :1, :]",
    "smooth at repeats": "w, (v * np.exp(w)[..., None, :]) @ v.mT",
    "unfollowed": "w, np.kron(np.ones(1), v * v[..., :1, :])",
}


def spec_in(folder, form="projectors", reference=REFERENCE, spec=SPEC):
    code = f"\ndef form(outputs, x):\n    w, v = outputs\n    return {FORMS.get(form, form)}\n"
    return write_spec(folder, spec, reference + code)


def modes(x):
    """With other signs than the reference's."""
    w, v = np.linalg.eigh((x + x.mT) / 2)
    return w, v * np.resize(np.array([-1, 1], x.dtype), x.shape[-1])


def modes_grad(dout, x, *, outputs, of_vectors=1):
    w, v = outputs
    identity = np.identity(x.shape[-1], x.dtype)
    inner = of_vectors * (1 - identity) * (v.mT @ dout[1]) / (w[..., None, :] - w[..., None] + identity)
    dx = v @ (inner + identity * dout[0][..., None, :]) @ v.mT
    return {"x": (dx + dx.mT) / 2}


def statuses(found, check):
    return {result.status for result in found if result.check == check and "/few/" in result.case}


@pytest.mark.parametrize(
    ("form", "reference", "dtype"),
    [
        *((form, REFERENCE, "float32") for form in FORMS),
        ("projectors", REFERENCE, "float64"),
        pytest.param("projectors", UNFOLLOWED_REFERENCE, "float64", id="an unfollowed reference"),
    ],
    ids=lambda value: "" if value == REFERENCE else None,
)
def test_other_signs_pass_and_a_wrong_gradient_fails(tmp_path, form, reference, dtype):
    specs = spec_in(tmp_path, form, reference)
    found = assert_passes(backend_of("modes", modes, modes_grad, specs=specs), "modes", dtype, effort="quick")
    assert "pass" in statuses(found, "output") & statuses(found, "grad")
    assert [r.status for r in found if r.case == f"modes/repeated/{dtype}"] == ["pass", "inconclusive"]

    def slightly_off(dout, x, *, outputs):
        return modes_grad(dout, x, outputs=outputs, of_vectors=1.01)

    failure = first_failure(backend_of("modes", modes, slightly_off, specs=specs), "modes", dtype)
    assert (failure.check, failure.tensor) == ("grad", "x")


WRONG_OUTPUTS = {
    "rows for columns": lambda w, v: (w, v.mT),
    "vectors out of order": lambda w, v: (w, v[..., ::-1]),
    "not normalised": lambda w, v: (w, v * np.float32(1.001)),
    "values off": lambda w, v: (w * np.float32(1.001), v),
    "NaN": lambda w, v: (w, v * np.float32("nan")),
    "shape": lambda w, v: (w, v[..., 1:]),
    "dtype": lambda w, v: (w, v.astype(float)),
}


@pytest.mark.parametrize("fault", WRONG_OUTPUTS)
def test_wrong_outputs_fail(tmp_path, fault):
    backend = backend_of(
        "modes", lambda x: WRONG_OUTPUTS[fault](*modes(x)), modes_grad, specs=spec_in(tmp_path)
    )
    assert first_failure(backend, "modes").check == "output"
    assert "error" not in {result.status for result in results(backend, "modes", effort="quick")}


def test_outputs_on_which_it_raises_fail(tmp_path):
    specs = spec_in(tmp_path, "w, np.linalg.inv(v) ** 2")
    backend = backend_of("modes", lambda x: (modes(x)[0], 0 * x), specs=specs)
    assert "have no canonical form" in first_failure(backend, "modes").message


def test_a_gradient_for_signs_other_than_the_outputs_fails(tmp_path):
    def recomputing(dout, x):
        return modes_grad(dout, x, outputs=np.linalg.eigh((x + x.mT) / 2))

    assert (
        first_failure(backend_of("modes", modes, recomputing, specs=spec_in(tmp_path)), "modes").check
        == "grad"
    )


def test_signs_that_change_from_call_to_call_are_no_failure_and_no_pass(tmp_path):
    rng = np.random.default_rng(0)

    def unsteady(x):
        w, v = modes(x)
        return w, v * rng.choice(np.array([-1, 1], x.dtype), w[..., None, :].shape)

    backend = backend_of("modes", unsteady, modes_grad, specs=spec_in(tmp_path), deterministic=False)
    assert statuses(assert_passes(backend, "modes", effort="quick"), "grad") == {"inconclusive"}


def test_forward_mode_goes_through_it_and_second_derivatives_do_not(tmp_path):
    def backend_with(factor):
        backend = backend_of("modes", modes, modes_grad, specs=spec_in(tmp_path, "with the input"))

        @backend.tangent("modes")
        def tangent(dx, x, *, outputs):
            (w, v), identity = outputs, np.identity(x.shape[-1], x.dtype)
            inner = v.mT @ (dx + dx.mT) @ v / 2
            turn = (1 - identity) * inner / (w[..., None, :] - w[..., None] + identity)
            return inner.diagonal(0, -2, -1).copy(), factor * v @ turn

        backend.grad2("modes")(lambda tangent, dout, x: None)
        return backend

    found = assert_passes(backend_with(1), "modes", effort="quick")
    assert "pass" in statuses(found, "jvp")
    assert statuses(found, "grad2") == {"inconclusive"}
    assert first_failure(backend_with(1.01), "modes").check == "jvp"


def test_whole_numbers_and_moved_values_stay_exact(tmp_path):
    spec = """
    op: best
    inputs: [x]
    outputs: {values: {}, places: {dtype: int64}}
    accuracy: {exact: true}
    reference: ref.py:best
    canonical: ref.py:in_order
    cases: [{name: row, inputs: {x: [9]}, values: {only: normal}}]
    """
    code = """
    def best(x):
        return np.sort(x)[-3:], np.argsort(x)[-3:]

    def in_order(outputs, x):
        order = np.argsort(outputs["places"])
        return outputs["values"][order], outputs["places"][order]
    """
    specs = write_spec(tmp_path, spec, code)

    def backend_with(change):
        return backend_of("best", lambda x: change(np.sort(x)[:-4:-1], np.argsort(x)[:-4:-1]), specs=specs)

    assert_passes(backend_with(lambda values, places: (values, places)), "best")
    assert (
        first_failure(backend_with(lambda v, places: (np.nextafter(v, 9), places)), "best").tensor == "values"
    )
    assert first_failure(backend_with(lambda v, places: (v, places + 1)), "best").tensor == "places"


@pytest.mark.parametrize(
    ("form", "spec", "message"),
    [
        ("None", SPEC, "must return an array"),
        ("w[99]", SPEC, "raised IndexError"),
        ("w + np.random.random()", SPEC, "is not repeatable"),
        ("w", SPEC.replace("reference:", "properties:"), "needs a reference"),
        ("w", SPEC + "grad_reference: ref.py:form\n", "cannot have a grad_reference"),
    ],
)
def test_lint_finds_its_mistakes(tmp_path, form, spec, message):
    done = optest_command("lint", *spec_in(tmp_path, form, spec=spec))
    assert done.status == 2
    assert message in done.text


def test_lint_show_and_audit(tmp_path):
    (spec,) = spec_in(tmp_path, "with the input", spec=SPEC.replace("[2, 4, 4]", "[5, 3, 3]"))
    assert optest_command("lint", spec).status == 0
    assert "form_1: float32[5, 3, 3]" in optest_command("show", "modes/few/float32", "--specs", spec).text
    done = optest_command("audit", "--specs", spec, "--dtype", "float32")
    assert done.status == 0, done.text


def test_the_audit_finds_a_form_that_drops_an_output(tmp_path):
    done = optest_command(
        "audit", "--specs", *spec_in(tmp_path, "w"), "--dtype", "float32", "--check", "output"
    )
    assert done.status == 1
    assert "zeros" in done.text


@pytest.mark.parametrize(("factor", "status"), [(1, 0), (1.001, 1)])
def test_export_and_verify_judge_outputs_alone(tmp_path, factor, status):
    (spec,), folder = spec_in(tmp_path), tmp_path / "vectors"
    done = optest_command("export", folder, "--specs", spec, "--op", "modes", "--dtype", "float32")
    assert "left out the gradients of modes" in done.text
    for case in json.loads((folder / "manifest.json").read_text())["cases"]:
        assert not case["gradients"]
        assert load_file(folder / case["folder"] / "expected.safetensors")["v.unspecified"].all()
        w, v = modes(load_file(folder / case["folder"] / "inputs.safetensors")["x"])
        save_file(
            {"w": w, "v": np.ascontiguousarray(factor * v)}, folder / case["folder"] / "outputs.safetensors"
        )
    assert optest_command("verify", folder, "--specs", spec).status == status


def test_a_script_for_one_case_accepts_other_signs(tmp_path):
    (spec,), file, script = spec_in(tmp_path), tmp_path / "mine.py", tmp_path / "one.py"
    file.write_text(
        "from planting import backend_of\nfrom test_canonical import modes, modes_grad\n"
        f"backend = backend_of('modes', modes, modes_grad, specs=[{str(spec)!r}])\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
        assert optest_command("repro", "modes/few/float32", "--backend", file, "-o", script).status == 0
    with np.errstate():
        assert "gradients" not in runpy.run_path(str(script))


def test_one_call(tmp_path):
    backend = backend_of("modes", modes, modes_grad, specs=spec_in(tmp_path))
    x = np.random.default_rng(0).normal(size=(5, 5)).astype(np.float32)
    assert optest.check(backend, "modes", x).counts == {"pass": 2}
