"""optest new, show, schema and list, and a backend that comes in a package."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from authoring import SPEC, changed, optest_command, write, write_spec

from optest._base.yaml_files import read_yaml
from optest._spec.catalogue import BUILTIN_FOLDER

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def statuses(*options):
    done = optest_command("run", *options, "--effort", "quick", "--in-process", "--json", "results.json")
    assert done.status == 0, done.text
    return {
        (r["op"], r["check"])
        for r in json.loads(Path("results.json").read_text())["results"]
        if r["status"] == "pass"
    }


def test_a_new_op_is_sound_and_its_backend_passes():
    assert optest_command("new", "op", "mine", "--folder", "my ops").status == 0
    assert optest_command("lint", "my ops") == (0, "1 spec, no problems\n")
    passed = statuses("--backend", "my ops/mine_backend.py", "--op", "mine")
    assert passed == {("mine", "output"), ("mine", "grad"), ("mine", "error")}


def test_a_new_backend_passes_and_hides_no_module():
    assert optest_command("new", "backend", "numpy").text.startswith("wrote numpy_backend.py")
    assert statuses("--backend", "numpy_backend.py", "--op", "glu") == {("glu", "output"), ("glu", "grad")}


def test_new_overwrites_nothing():
    write(Path("mine_backend.py"), "precious")
    assert optest_command("new", "op", "mine").status == 2
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("mine_backend.py", "precious")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("new op my-op", "cannot name an op"),
        ("new backend ../up", "cannot name a backend"),
        ("new backen x", "did you mean 'backend'?"),
        ("show gluu", "did you mean 'glu'?"),
        ("show glu --dtype flaot32", "did you mean 'float32'?"),
        ("show glu --dtype i8", "glu has no cases in i8"),
        ("show glu --case glu/any_widht/float32", "did you mean 'any_width'?"),
        ("show missing.yaml", "cannot read missing.yaml"),
        ("lint missing", "cannot read missing"),
    ],
)
def test_bad_usage_is_explained(words, message):
    done = optest_command(*words.split())
    assert done.status == 2
    assert message in done.text


def test_show_lists_ids_that_it_can_explain():
    listing = optest_command("show", "embedding").text
    assert listing.startswith("embedding(x, weight, *, padding_idx=None, max_norm=None,")
    assert "changed in place if max_norm is not None" in listing
    first, *_, last = re.findall(r"^  (embedding/\S+)", listing, re.MULTILINE)
    assert "the op is exact" in optest_command("show", "embedding", "--case", first).text
    assert "must refuse it, with ValueError" in optest_command("show", last).text


def test_the_terms_that_show_prints_add_up_to_the_budget(tmp_path):
    path = write_spec(tmp_path, SPEC + "accuracy: {terms: 900, floor: 3}", "np.sin(9 * alpha * x)")
    text = optest_command("show", path, "--case", "scale/rows/float32").text.partition("the gradient")[0]
    term = {name: float(value) for name, value in re.findall(r"^    (\w+) += (\S+)", text, re.MULTILINE)}
    assert (term["u"], term["least"], term["stated"]) == pytest.approx(
        (2**-24, 31 * 2**-24, 744 * 2**-24), rel=1e-3
    )
    formula = 8 * (max(term["sigma"], term["least"] * abs(term["y"])) + term["tiny"]) + term["stated"]
    assert term["sigma"] > 0
    assert term["budget"] == pytest.approx(formula, rel=2e-3)


@pytest.fixture(scope="module")
def schema():
    return json.loads(optest_command("schema").text)


def test_the_schema_describes_every_key(schema):
    jsonschema.Draft202012Validator.check_schema(schema)
    sections = [part for one in (schema, *schema["$defs"].values()) for part in one.get("anyOf", [one])]
    keys = [key for section in sections for key in section.get("properties", {}).items()]
    assert {"op", "like", "count", "items", "raises", "grad_floor"} <= {name for name, _ in keys}
    assert [name for name, key in keys if not key.get("description")] == []


def test_the_schema_accepts_real_specs(schema):
    validator = jsonschema.Draft202012Validator(schema)
    for path in [*BUILTIN_FOLDER.rglob("*.yaml"), ROOT / "tests/formats/spec-1/blend.yaml"]:
        assert [error.message for error in validator.iter_errors(read_yaml(path)[0])] == [], path


@pytest.mark.parametrize(
    "edit",
    [
        ("grad:", "gard:"),
        ("grad: true", "dtype: {lik: x}"),
        ("float,", "real,"),
        ("[3, 4]", "12"),
        ("cases:", "x-cases:"),
        ("op:", "name:"),
    ],
)
def test_the_schema_rejects_mistakes(schema, tmp_path, edit):
    document = read_yaml(write_spec(tmp_path, changed(*edit)))[0]
    assert not jsonschema.Draft202012Validator(schema).is_valid(document)


def test_list_shows_coverage_and_why_a_backend_cannot_run():
    code = """\
        import optest
        backend = optest.Backend("partial", dtypes=["fp32", "f64"])
        backend.op("glu")(lambda x: x)
        backend.grad("glu", dtypes="f64")(lambda dout, x: {})
        backend.op("gelu")(lambda x: x)
    """
    write(Path("partial.py"), code)
    write(Path("dies.py"), "import os; os._exit(9)")
    done = optest_command("list", "--backend", "partial.py", "--backend", "dies.py", "--op", "g*")
    assert done.status == 2
    assert re.search(r"^glu .* f32 f64, grad in f64$", done.text, re.MULTILINE)
    assert re.search(r"^gelu .* f32 f64, no grad$", done.text, re.MULTILINE)
    assert re.search(r"^gather .* -$", done.text, re.MULTILINE)
    assert re.search(r"^dies.py +cannot load: .* exit status 9", done.text, re.MULTILINE)


def test_an_installed_package_is_found_through_its_entry_point(tmp_path, monkeypatch):
    source = shutil.copytree(ROOT / "examples" / "backend_package", tmp_path / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--no-compile"]
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "-q", *offline, "--target", tmp_path / "site", source], check=True)
    shutil.rmtree(source)
    monkeypatch.syspath_prepend(tmp_path / "site")

    done = optest_command("list", "--op", "relu")
    assert done.status == 0
    assert re.search(r"^acme +installed by acme.kernels", done.text, re.MULTILINE)
    assert re.search(r"^numpy +1 of 1 ops, 1 of 1 gradients", done.text, re.MULTILINE)
    assert re.search(r"^cupy +(cannot run here: CuPy |1 of 1 ops)", done.text, re.MULTILINE)
    passed = statuses("--backend", "acme", "--op", "*relu")
    assert passed == {("relu", "output"), ("squared_relu", "output"), ("squared_relu", "grad")}
