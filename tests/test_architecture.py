"""What docs/architecture.md promises, tried on a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import indent

import pytest
from authoring import optest_command, write

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
DTYPE_ROW, CHECK_FILE, OP_TYPE = re.findall(r"```(?:text|py)\n(.*?)```", PAGE, re.DOTALL)
RELU = """
    import collections, sys
    import numpy as np
    import optest

    backend = optest.Backend("mine", dtypes=[{dtype!r}])
    calls = collections.Counter()

    @backend.op("relu")
    def relu(x):
        calls[x.tobytes()] += 1
        return np.maximum(x.astype(np.float32), {floor}).astype(x.dtype)
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    return shutil.copytree(ROOT / "optest", tmp_path / "optest", ignore=shutil.ignore_patterns("*.nb?"))


def run_relu(dtype, floor, *options):
    write(Path("mine.py"), RELU.format(dtype=dtype, floor=floor))
    words = ["run", "--backend", "mine.py", "--op", "relu", "--effort", "quick", *options]
    return subprocess.run([sys.executable, "-m", "optest", *words], capture_output=True, text=True)


def test_a_dtype_is_one_row(package):
    table = package / "_base" / "dtypes.py"
    head = "_RECORDS = (\n"
    write(table, table.read_text(encoding="utf-8").replace(head, head + indent(DTYPE_ROW, "    ")))
    write(Path("relu.yaml"), "op: relu\nextends: relu\ndtypes: [float8_e3m4]\n")
    right, wrong = (run_relu("float8_e3m4", floor, "--specs", "relu.yaml") for floor in ("0", "0.125"))
    assert (right.returncode, wrong.returncode) == (0, 1), right.stderr
    assert "relu output: values" in wrong.stdout


def test_a_check_is_one_file(package):
    write(package / "_checks" / "repeat.py", CHECK_FILE)
    late_fault = "(calls[x.tobytes()] > 12) * 0.5"
    assert run_relu("float32", "0", "--check", "repeat").returncode == 0
    assert run_relu("float32", late_fault).returncode == 0
    assert "FAIL mine relu repeat" in run_relu("float32", late_fault, "--check", "repeat").stdout


@pytest.mark.parametrize(
    ("importer", "imported"),
    [("_base.text", "_spec.model"), ("_report.terminal", "_engine.run"), ("_cases.recipe", "_cases.plan")],
    ids=["upward", "sideways", "circle"],
)
def test_a_lazy_import_against_the_layers_is_refused(package, importer, imported):
    with (package / f"{importer.replace('.', '/')}.py").open("a") as module:
        module.write(f"\n\ndef later():\n    import optest.{imported}\n")
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": "."})
    assert (done.returncode, "BROKEN" in done.stdout) == (1, True), done.stdout


def test_a_backends_process_imports_no_spec(tmp_path):
    floor = "float(any(name.startswith(('optest._spec', 'optest.specs')) for name in sys.modules))"
    backend = write(tmp_path / "mine.py", RELU.format(dtype="float32", floor=floor))
    run = ("run", "--backend", backend, "--op", "relu", "--effort", "quick")
    assert optest_command(*run).status == 0
    assert optest_command(*run, "--in-process").status == 1


def test_the_files_that_the_page_names_exist():
    names = re.findall(r"`(_\w+/\w+\.py)`", PAGE)
    assert names and [name for name in names if not (ROOT / "optest" / name).exists()] == []


def test_the_op_type_on_the_page_is_the_tables():
    assert OP_TYPE in (ROOT / "optest" / "paddle" / "_op_types" / "indexing.py").read_text(encoding="utf-8")
