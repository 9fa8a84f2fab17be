"""Check both CuPy backends on a GPU, and then time them. Run it again to resume.

It needs only the standard library and pip, and changes nothing in the environment of the Python that runs it.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
FUSED_OPS = [
    "glu",
    "swiglu",
    "geglu",
    "softmax",
    "layer_norm",
    "rms_norm",
    "fused_add_rms_norm",
    "rope",
    "embedding",
]
MOST_WORKERS = 8  # Each holds a CUDA context for each backend.


def main() -> int:
    given = arguments()
    source = ["--no-index", "--find-links", str(given.wheels)] if given.wheels else []
    python = sys.executable if find_spec("cupy") else python_with_cupy(given.venv, source)
    packages = given.output / "packages" / sys.implementation.cache_tag
    os.environ["PYTHONPATH"] = os.pathsep.join(
        [str(ROOT), str(packages), *filter(None, [os.getenv("PYTHONPATH")])]
    )
    install_beside(python, packages, PROJECT["dependencies"], source)

    backends = given.backend or ["cupy", "cupy-fused"]
    results = given.output / f"{given.effort}.json"
    selection = [*repeated("--backend", backends), *repeated("--op", given.op), "--effort", given.effort]
    status = optest(python, "run", *selection, "-n", given.workers, "--json", str(results), "--resume")
    if given.no_bench or status not in (0, 1):
        return status
    peers = [str(ROOT / "benchmarks/torch_cuda.py")] if has_torch_on_gpu(python) else []
    selection = [*repeated("--backend", [*peers, *backends]), *repeated("--op", given.op or FUSED_OPS)]
    return max(
        status, optest(python, "bench", *selection, "--json", str(given.output / "bench.json")), key=abs
    )


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wheels", type=Path, help="install from this folder alone, with no network")
    parser.add_argument("--effort", default="quick")
    parser.add_argument("-n", dest="workers", default=str(min(os.cpu_count() or 1, MOST_WORKERS)))
    parser.add_argument(
        "--output", type=Path, default=ROOT / "gpu-results", help="the folder for the results"
    )
    parser.add_argument(
        "--venv", type=Path, default=ROOT / ".venv-gpu", help="where CuPy goes, if it is absent"
    )
    parser.add_argument("--backend", action="append", default=[], help="in place of cupy and cupy-fused")
    parser.add_argument("--op", action="append", default=[], help="only these ops")
    parser.add_argument("--no-bench", action="store_true")
    return parser.parse_args()


def python_with_cupy(folder: Path, source: list[str]) -> str:
    needs, python = cupy_for_driver(), str(folder / "bin/python")
    if not Path(python).exists():
        venv.create(folder, with_pip=True)
    pip(python, *source, *needs)
    return python


def cupy_for_driver() -> list[str]:
    report = subprocess.getoutput("nvidia-smi") if shutil.which("nvidia-smi") else ""
    found = re.search(r"CUDA (?:\w+ )?Version *: *(\d+)", report)
    if not found:
        raise SystemExit("CuPy is not installed, and nvidia-smi shows no driver to install it for")
    if int(found[1]) < 12:
        raise SystemExit(f"CuPy needs a driver for CUDA 12 or later, and this one is for CUDA {found[1]}")
    return PROJECT["optional-dependencies"]["cupy-cuda12" if found[1] == "12" else "cupy"]


def install_beside(python: str, folder: Path, needs: list[str], source: list[str]) -> None:
    """Put in `folder` only what is missing or too old: with --target alone, pip would fetch everything."""
    plan = json.loads(pip(python, "--dry-run", "--break-system-packages", "--report", "-", *source, *needs))
    missing = [f"{each['metadata']['name']}=={each['metadata']['version']}" for each in plan["install"]]
    if missing:
        print(f"installing in {folder}: {' '.join(missing)}", flush=True)
        pip(python, "--no-deps", "--upgrade", "--target", str(folder), *source, *missing)


def pip(python: str, *words: str) -> str:
    command = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *words]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise SystemExit("pip failed. For a machine with no network, see docs/gpu.md on gathering wheels")
    return done.stdout


def has_torch_on_gpu(python: str) -> bool:
    program = "import torch; torch.zeros(1, device='cuda')"
    return subprocess.run([python, "-c", program], capture_output=True, check=False).returncode == 0


def optest(python: str, *words: str) -> int:
    return subprocess.call([python, "-m", "optest", *words])


def repeated(option: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


if __name__ == "__main__":
    sys.exit(main())
