"""`make gpu`, with the stand-in for a GPU, and no network."""

import json
import os
import subprocess
import sys
import zipfile
from importlib.util import find_spec
from pathlib import Path

import gpu
import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def driver(tmp_path, monkeypatch):
    def install(cuda):
        program = tmp_path / "nvidia-smi"
        program.write_text(
            f"#!/bin/sh\necho '| NVIDIA-SMI 550.54  Driver Version: 550.54  CUDA Version: {cuda} |'\n"
        )
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.mark.parametrize(("cuda", "package"), [("12.4", "cupy-cuda12x"), ("13.0", "cupy-cuda13x")])
def test_cupy_is_chosen_for_the_driver(driver, cuda, package):
    driver(cuda)
    assert [need.partition("[")[0] for need in gpu.cupy_for_driver()] == [package]


def test_a_driver_that_is_too_old_is_named(driver):
    driver("11.8")
    with pytest.raises(SystemExit, match="this one is for CUDA 11"):
        gpu.cupy_for_driver()


def test_make_run_does_not_depend_on_the_driver(driver, tmp_path):
    driver("12.4")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/optest").symlink_to("/bin/true")
    (tmp_path / ".installed").touch()
    done = subprocess.run(["make", "run", f"VENV={tmp_path}", "PYTHON=false"], cwd=ROOT, capture_output=True)
    assert (done.returncode, b"cupy: not run" in done.stdout) == (0, True)


def write_wheel(folder, name, version):
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def test_only_what_is_missing_or_too_old_is_installed_and_beside_the_environment(tmp_path):
    for name in ("absent", "simpleeval", "numpy"):
        write_wheel(tmp_path, name, "99")
    offline, folder = ["--no-index", "--find-links", str(tmp_path)], tmp_path / "packages"
    gpu.install_beside(sys.executable, folder, ["absent", "simpleeval>=99", "numpy>=2"], offline)
    assert sorted(path.name for path in folder.glob("*.py")) == ["absent.py", "simpleeval.py"]
    subprocess.run([sys.executable, "-c", "from simpleeval import SimpleEval"], check=True)
    with pytest.raises(SystemExit, match="gathering wheels"):
        gpu.install_beside(sys.executable, folder, ["ungathered"], offline)


@pytest.mark.skipif(not find_spec("cupy"), reason="CuPy is not installed")
def test_it_checks_on_several_workers_resumes_and_then_times(tmp_path):
    command = [
        sys.executable,
        ROOT / "benchmarks/gpu.py",
        "--wheels",
        tmp_path,
        "--output",
        tmp_path,
        "-n",
        "2",
    ]
    command += ["--backend", ROOT / "tests/cupy_standin.py", "--op", "glu"]
    subprocess.run([*command, "--no-bench"], check=True, cwd=tmp_path)
    assert not (tmp_path / "bench.json").exists()
    report = tmp_path / "quick.json"
    record = json.loads(report.read_text())
    count, record["complete"] = len(record["results"]), False
    record["results"] = [record["results"][0] | {"message": "from before"}]
    report.write_text(json.dumps(record))

    subprocess.run(command, check=True, cwd=tmp_path)
    results = json.loads(report.read_text())["results"]
    assert (len(results), results[0]["message"]) == (count, "from before")
    assert "cupy-standin" in (tmp_path / "bench.json").read_text()
