"""The wheel, built from the sdist, holds only `optest` and runs outside the checkout."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_anywhere(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("optest", "specs", "backends"):
        shutil.copytree(
            ROOT / folder, source / folder, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], check=True, capture_output=True)
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert sorted(path.name.partition("-")[0] for path in site.iterdir()) == ["optest", "optest"]
    for folder, home in (("optest", "optest"), ("specs", "optest/specs"), ("backends", "optest/backends")):
        files = [path.relative_to(source / folder) for path in (source / folder).rglob("*") if path.is_file()]
        assert [file for file in files if not (site / home / file).is_file()] == []

    program = "import optest._cli; print(optest.__file__); optest._cli.main()"
    command = [sys.executable, "-c", program, "run", "--op", "glu", "--effort", "quick", "--waivers", "torch"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(str(site))


def test_every_dependency_has_a_lower_bound_and_no_pin():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
    needs = [*project["dependencies"], *(need for own in extras for need in own)]
    assert [need for need in needs if ">=" not in need or "==" in need or "<" in need] == []
