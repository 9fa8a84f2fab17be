"""The Numba backend beside NumPy and PyTorch, on the ops that it is tuned for.

python benchmarks/kernel_speed.py [more options of `optest bench`, such as --threads 1]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

OPS = (
    *("glu", "swiglu", "softmax", "layer_norm", "rms_norm", "cross_entropy", "embedding", "*_pool2d"),
    *("match_matrix_tensor", "tdm_sampler"),
    *("attention", "fused_add_rms_norm", "geglu", "linear_cross_entropy", "rope"),
)
RIVALS = ("numpy", "torch")


def main() -> None:
    options = [*(f"--backend={name}" for name in ("numba", *RIVALS)), *(f"--op={op}" for op in OPS)]
    with tempfile.TemporaryDirectory() as folder:
        figures = Path(folder, "figures.json")
        command = [sys.executable, "-m", "optest", "bench", *options, *sys.argv[1:]]
        command += ["--baseline=numba", f"--json={figures}"]
        if status := subprocess.run(command).returncode:
            sys.exit(status)
        report = json.loads(figures.read_text(encoding="utf-8"))
    print()
    for rival in RIVALS:
        print(summary(report, rival))


def summary(report: dict[str, Any], rival: str) -> str:
    """The report's ratios are the rival's speed over Numba's, so its highest is Numba's lowest."""
    mean = report["geometric_means"][rival]
    timed = [row for row in report["results"] if row["backend"] == rival and row["ratio"]]
    worst = max(timed, key=lambda row: row["ratio"])
    return (
        f"numba: {1 / mean['ratio']:.2f} times as fast as {rival} (geometric mean of {mean['count']})\n"
        f"  lowest: {1 / worst['ratio']:.2f}, on {worst['case']} {worst['direction']}"
    )


if __name__ == "__main__":
    main()
