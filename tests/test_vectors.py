"""optest export and verify. A Python backend stands for the other program, and sees only the files."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import planting
import pytest
import safetensors
from authoring import SPEC, changed, optest_command, write, write_spec

import optest
from optest._base.operands import RowSparse, arrays_of, packed
from optest._cases.tensor_files import flattened, gathered, outputs_file, read_tensors, write_tensors
from optest._spec.catalogue import Catalogue

ROOT = Path(__file__).parents[1]
NUMPY = optest.load_backend("numpy")
ONE_CASE = "glu/default_axis/float32"


def export(folder, *options):
    done = optest_command("export", folder, *options)
    assert done.status == 0, done.text
    return json.loads((folder / "manifest.json").read_text(), parse_constant=pytest.fail)["cases"]


def verify(folder, *options):
    done = optest_command("verify", folder, *options, "--json", folder / "results.json")
    return done, json.loads((folder / "results.json").read_text())["results"]


def answer(folder, case, backend=NUMPY, catalogue=None):
    spec, home = (catalogue or Catalogue())[case["op"]], folder / case["folder"]
    attrs = {name: float(v) if v in ("inf", "-inf") else v for name, v in case["attrs"].items()}

    def fresh(suffix=""):
        dtypes = {name: np.dtype(form["dtype"]) for name, form in case["inputs"].items()}
        tensors = read_tensors(home / "inputs.safetensors", dtypes)
        return gathered({name: one.copy() for name, one in tensors.items()}, suffix)

    for call, seed in enumerate(case["seeds"] or [None]):
        inputs = fresh()
        returned = backend.call(spec.op, **inputs, **attrs | ({"seed": seed} if seed else {}))
        outputs = dict(zip(spec.outputs, returned if len(spec.outputs) > 1 else [returned], strict=True))
        written = flattened(outputs) | flattened(inputs, ".after")
        if case["gradients"] and not call:
            dout = packed(fresh(".cotangent")[name] for name in spec.grad_outputs)
            gradients = backend.call_grad(
                spec.op, dout, **fresh(), **attrs | ({"seed": seed} if seed else {})
            )
            written |= {f"{label}.grad": dense(one) for label, one in arrays_of(gradients).items()}
        due = case["outputs"] | case["gradients"]
        write_tensors(home / outputs_file(call), {name: a for name, a in written.items() if name in due})


def dense(gradient):
    if not isinstance(gradient, RowSparse):
        return gradient
    total = np.zeros(gradient.shape)
    np.add.at(total, gradient.rows, gradient.values.astype(float))
    return total.astype(gradient.values.dtype)


def rewrite(path, change):
    tensors = {name: array.copy() for name, array in read_tensors(path).items()}
    change(tensors)
    write_tensors(path, tensors)


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        ("glu", "bfloat16"),
        ("embedding", "float32"),  # A mutated input, and an attr that is infinite.
        ("match_matrix_tensor", "float32"),  # Ragged.
        ("concat", "float64"),  # A list in.
        ("split", "float32"),  # A list out.
        ("dropout", "float32"),  # Its gradient follows its own mask.
        ("tdm_sampler", "int32"),  # Masks, seeds and a dtype attr.
        ("less", "int8"),
    ],
)
def test_right_answers_pass(tmp_path, op, dtype):
    cases = export(tmp_path, "--op", op, "--dtype", dtype, "--max-elements", 300)
    for case in cases:
        answer(tmp_path, case)
    done, results = verify(tmp_path)
    assert done.status == 0, done.text
    passed = {result["check"] for result in results if result["status"] == "pass"}
    assert passed == ({"output", "grad"} if Catalogue()[op].grad_inputs else {"output"})


def test_verdicts_are_those_of_a_run(tmp_path):
    backend = optest.Backend("external")
    backend.op("glu")(lambda x, axis: NUMPY.call("glu", x, axis=axis) * np.float32(1 + 1e-3 * (x.size > 99)))
    backend.grad("glu")(
        lambda dout, x, axis: NUMPY.call_grad("glu", dout[::-1] if x.ndim > 2 else dout, x, axis=axis)
    )
    for case in export(tmp_path, "--op", "glu", "--dtype", "float32", "--seed", 3):
        answer(tmp_path, case, backend)
    done, verified = verify(tmp_path)
    ran = list(planting.results(backend, "glu", checks=("output", "grad"), seed=3, effort="quick"))
    assert done.status == 1
    assert {(r.check, r.status) for r in ran} >= {
        (c, s) for c in ("output", "grad") for s in ("pass", "fail")
    }
    assert [
        (r["case"], r["status"], r["budget_used"], r.get("pattern"), r["properties"]) for r in verified
    ] == [(r.case, r.status, r.budget_used, r.pattern, r.properties) for r in ran]
    rerun = next(result["repro"] for result in verified if result["status"] == "fail")
    assert "external: 1 fail" in optest_command(*rerun.split()[1:]).text


@pytest.mark.parametrize(("share", "status"), [(0.9, "pass"), (1.1, "fail")])
def test_the_stored_budget_is_the_one_applied(tmp_path, share, status):
    (case,) = export(tmp_path, "--case", ONE_CASE.replace("32", "16"), "--forward-only")
    expected = read_tensors(tmp_path / case["folder"] / "expected.safetensors")
    at = np.unravel_index(expected["out.budget"].argmax(), expected["out"].shape)
    out = expected["out"].copy()
    out[at] += (share + 0.1 * np.sign(share - 1)) * expected["out.budget"][at]
    write_tensors(tmp_path / case["folder"] / "outputs.safetensors", {"out": out.astype(np.float16)})
    assert [result["status"] for result in verify(tmp_path)[1]] == [status]


def test_one_wrong_element_of_a_small_half_gradient_fails(tmp_path):
    (case,) = export(tmp_path, "--case", ONE_CASE.replace("float32", "bfloat16"))
    answer(tmp_path, case)

    def spoil(tensors):
        tensors["x.grad"][2, 3] *= 1.5

    rewrite(tmp_path / case["folder"] / "outputs.safetensors", spoil)
    assert "the gradient of x at [2, 3]" in verify(tmp_path)[0].text


@pytest.mark.parametrize(
    ("change", "statuses", "exit_status", "words"),
    [
        (lambda path: path.unlink(), ["not_run"] * 2, 2, "no outputs.safetensors was written"),
        (lambda path: rewrite(path, lambda t: t.pop("x.grad")), ["pass", "not_run"], 1, "lacks x.grad"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), ["fail"] * 2, 1, "cannot read"),
        (lambda path: rewrite(path, lambda t: t.update(out=t["out"].T)), ["fail", "pass"], 1, "the shape"),
        (
            lambda path: shutil.copy(path.with_name("expected.safetensors"), path),
            ["fail", "not_run"],
            1,
            "dtype",
        ),
        (lambda path: path.with_name("inputs.safetensors").unlink(), ["error"] * 2, 2, "cannot read"),
    ],
)
def test_missing_or_damaged_files_never_pass(tmp_path, change, statuses, exit_status, words):
    (case,) = export(tmp_path, "--case", ONE_CASE)
    answer(tmp_path, case)
    change(tmp_path / case["folder"] / "outputs.safetensors")
    done, results = verify(tmp_path)
    assert ([result["status"] for result in results], done.status) == (statuses, exit_status)
    assert words in done.text


def test_a_random_op_needs_every_seed_and_must_use_it(tmp_path):
    (case,) = export(tmp_path, "--case", "normal_/linear_1/float32")
    answer(tmp_path, case)
    assert verify(tmp_path)[0].status == 0
    second = tmp_path / case["folder"] / "outputs-1.safetensors"
    second.unlink()
    assert verify(tmp_path)[1][0]["status"] == "not_run"
    answer(tmp_path, case | {"seeds": [7] * len(case["seeds"])})
    assert "different seeds give the same draws" in verify(tmp_path)[0].text


def test_masks_and_other_answers_are_stored_and_accepted(tmp_path):
    returns = "optest.AnyOf(np.ma.array(alpha * x, mask=np.eye(3, 4)), -alpha * x)"
    spec, folder = write_spec(tmp_path, returns=returns), tmp_path / "vectors"
    (case,) = export(folder, "--specs", spec, "--case", "scale/rows/float64", "--forward-only")
    expected = read_tensors(folder / case["folder"] / "expected.safetensors")
    out = np.where(expected["out.unspecified"], np.nan, expected["out.or1"])
    assert np.isnan(out).sum() == 3
    write_tensors(folder / case["folder"] / "outputs.safetensors", {"out": out})
    assert verify(folder, "--specs", spec)[0].status == 0
    assert f"export was given --specs {spec}" in optest_command("verify", folder).text


def test_an_export_outlives_changes_to_the_spec_but_not_to_its_meaning(tmp_path):
    folder, backend = tmp_path / "vectors", optest.Backend("mine", specs=[write_spec(tmp_path / "old")])
    backend.op("scale")(lambda x, alpha: alpha * x)
    backend.grad("scale")(lambda dout, x, alpha: {"x": alpha * dout})
    for case in export(folder, "--specs", tmp_path / "old", "--op", "scale", "--dtype", "f32"):
        answer(folder, case, backend, Catalogue([tmp_path / "old"]))
    later = changed("name: rows", "name: other", changed("attrs:", "attrs:\n  new: {type: int, default: 1}"))
    assert verify(folder, "--specs", write_spec(tmp_path / "new", later))[0].status == 0
    done, results = verify(folder, "--specs", write_spec(tmp_path / "other", SPEC, "2 * alpha * x"))
    assert {result["status"] for result in results} == {"error"}
    assert "export again" in done.text


def test_precision_and_waivers_apply(tmp_path):
    (case,) = export(folder := tmp_path / "vectors", "--case", ONE_CASE, "--forward-only")
    out = read_tensors(folder / case["folder"] / "expected.safetensors")["out"]
    write_tensors(folder / case["folder"] / "outputs.safetensors", {"out": np.float32(np.float16(out))})
    assert verify(folder)[0].status == 1
    done, results = verify(folder, "--precision", "fp32=tf32", "--junit", tmp_path / "junit.xml")
    assert (done.status, results[0]["relaxed"]) == (0, ["precision=tf32"])
    assert "<testsuite" in (tmp_path / "junit.xml").read_text()
    _, results = verify(folder, "--accumulate", "fp32=fp16", "--normwise")
    assert results[0]["relaxed"] == ["accumulate=float16", "normwise=True"]
    done, results = verify(
        folder, "--waivers", write(tmp_path / "waivers.yaml", "- {op: glu, reason: known}")
    )
    assert (done.status, results[0]["status"]) == (0, "waived")


def test_bad_usage_is_explained_and_loses_nothing(tmp_path):
    export(tmp_path, "--case", ONE_CASE)
    manifest = (tmp_path / "manifest.json").read_text()
    for words, message in [
        (["export", tmp_path, "--op", "glu"], "is not empty"),
        (["export", tmp_path / "new"], "say what to export"),
        (["export", tmp_path / "new", "--op", "glu", "--dtype", "int8"], "nothing to export"),
        (["export", tmp_path / "new", "--case", "glu/rank_0/float32"], "is an error case"),
        (["verify", tmp_path / "new"], "no folder that optest export wrote"),
        (["verify", tmp_path, "--op", "gluu"], "did you mean 'glu'?"),
        (["verify", tmp_path, "--json", tmp_path / "manifest.json"], "already uses that file"),
    ]:
        done = optest_command(*words)
        assert (done.status, message in done.text) == (2, True), done.text
    assert (tmp_path / "manifest.json").read_text() == manifest
    for old, new, message in [
        ('"format": 1', '"format": 2', "later optest"),
        ('"glu-', '"../glu-', "folder"),
    ]:
        write(tmp_path / "manifest.json", changed(old, new, manifest))
        assert message in optest_command("verify", tmp_path).text


def test_an_export_in_format_1_is_judged_without_the_generator(tmp_path, monkeypatch):
    monkeypatch.setattr("optest._cases.generated._Draw", None)
    monkeypatch.setattr("optest._oracle.objective.draw_cotangent", None)
    done, results = verify(shutil.copytree(ROOT / "tests" / "formats" / "vectors-1", tmp_path / "vectors"))
    assert done.status == 0, done.text
    assert [result["status"] for result in results] == ["pass"] * 9


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(("edit", "status"), [(("", ""), 0), (("* (1 - sigmoid)", "* sigmoid"), 1)])
def test_the_c_example_does_the_round_trip(tmp_path, edit, status):
    source = (ROOT / "examples" / "exported_vectors" / "glu.c").read_text().replace(*edit)
    build = [
        "cc",
        "-std=c99",
        "-Wall",
        "-Werror",
        write(tmp_path / "glu.c", source),
        "-o",
        tmp_path / "glu",
        "-lm",
    ]
    subprocess.run(build, check=True)
    export(tmp_path / "my vectors", "--op", "glu", "--dtype", "float32")
    subprocess.run([tmp_path / "glu", tmp_path / "my vectors"], check=True)
    done, results = verify(tmp_path / "my vectors")
    assert done.status == status, done.text
    assert {result["check"] for result in results if result["status"] == "fail"} == (
        {"grad"} if status else set()
    )


@pytest.mark.parametrize(
    ("case", "stored_as"),
    [
        ("divide/square/complex128", ("F64", [4, 4, 2])),
        ("abs/rank_0/complex64", ("F32", [2])),
        ("cast/every_code/float8_e4m3fn/values=nonfinite,dtype=float4_e2m1fn", ("F8_E4M3", [257])),
        ("cast/magnitudes/int4/values=wide,dtype=complex64", ("U8", [1025])),
        ("quantize/every_turn_of_uint4/float32", ("F32", [257])),
    ],
)
def test_optional_dtypes_travel_in_types_that_every_reader_has(tmp_path, case, stored_as):
    (entry,) = export(tmp_path, "--case", case)
    home = tmp_path / entry["folder"]
    x = dict(safetensors.deserialize((home / "inputs.safetensors").read_bytes()))["x"]
    assert (x["dtype"], x["shape"]) == stored_as
    answer(tmp_path, entry)
    assert verify(tmp_path)[0].status == 0
    written = read_tensors(home / outputs_file(0))
    write_tensors(home / outputs_file(0), {name: np.zeros_like(one) for name, one in written.items()})
    assert {result["symptom"] for result in verify(tmp_path)[1]} == {"values"}
