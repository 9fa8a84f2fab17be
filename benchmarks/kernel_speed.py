"""The Numba backend beside NumPy and PyTorch, on the ops that it is tuned for.

python benchmarks/kernel_speed.py [more options of `optest bench`, such as --threads 1]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

OPS = (
    *("glu", "swiglu", "softmax", "layer_norm", "rms_norm", "cross_entropy", "embedding", "*_pool2d"),
    *("match_matrix_tensor", "tdm_sampler"),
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
        means = json.loads(figures.read_text(encoding="utf-8"))["geometric_means"]
    print()
    for rival in RIVALS:
        ratio, count = 1 / means[rival]["ratio"], means[rival]["count"]
        print(f"numba: {ratio:.2f} times as fast as {rival} (geometric mean of {count})")


if __name__ == "__main__":
    main()
