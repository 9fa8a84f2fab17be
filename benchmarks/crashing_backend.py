"""Hundreds of real segfaults in one run: do they cost their own cases and nothing else, and how long?"""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import optest

backend = optest.Backend("crashing", dtypes=["float16", "bfloat16", "float32", "float64"])


@backend.op("negative")
def negative(x: np.ndarray) -> np.ndarray:
    if os.environ["CRASH"] == "yes" and x.size % 4:
        ctypes.string_at(0)
    return np.asarray(-x)


def run(crash: str) -> tuple[list[dict], float]:
    with tempfile.TemporaryDirectory() as folder:
        file, start = Path(folder, "results.json"), time.perf_counter()
        options = ["--backend", __file__, "--op", "negative", "--check", "output", "--json", str(file)]
        command = [sys.executable, "-m", "optest", "run", *options]
        subprocess.run(command, env=os.environ | {"CRASH": crash}, stdout=subprocess.DEVNULL)
        return json.loads(file.read_text())["results"], time.perf_counter() - start


if __name__ == "__main__":
    (sound, quick), (crashed, slow) = run("no"), run("yes")
    crashes = 0
    for before, after in zip(sound, crashed, strict=True):
        is_due = before["status"] == "pass" and before["properties"]["elements"] % 4 > 0
        assert (after["case"], after["symptom"]) == (before["case"], "SIGSEGV") if is_due else after == before
        crashes += is_due
    print(f"{crashes} crashes, each in its own case; the other {len(sound) - crashes} results are unchanged")
    print(f"{slow:.0f} s, against {quick:.0f} s with no crash: {(slow - quick) / crashes:.2f} s a crash")
