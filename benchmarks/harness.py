"""How quick the harness is, beside its peers. Name sections to run only those. docs/speed.md has the figures.

It needs the torch, jax and onnxruntime extras, and an idle machine.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from optest._base.dtypes import DEFAULT_DTYPES
from optest._spec.catalogue import Catalogue

ONNX = [sys.executable, str(Path(__file__).with_name("onnx_node_tests.py"))]
RUN = [sys.executable, "-m", "optest", "run"]
OPTEST = [*RUN, *(f"--dtype={name}" for name in DEFAULT_DTYPES)]
SAMPLE = [f"--op={op}" for op in Catalogue().names[::5] if op != "imag"]  # That has only complex dtypes.
SPEC = """
op: {op}
inputs: {{x: {{grad: true}}}}
reference: numpy:tanh
cases: [{cases}]
"""
BACKEND = """
import numpy as np, optest
backend = optest.Backend("scaled")
for op in {ops}:
    backend.op(op)(lambda x: np.tanh(x))
    backend.grad(op)(lambda dout, x: {{"x": dout / np.cosh(x) ** 2}})
"""

Row = tuple[str, str]


class Cost(NamedTuple):
    wall: float
    cpu: float  # Of the process and all of its children.
    megabytes: float  # Of the largest of them.
    output: str


def cost(*command: str, repeats: int = 1) -> Cost:
    """The quickest of some runs, each in a new process."""
    costs = []
    for _ in range(repeats):
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{' '.join(command)} failed:\n{output}")
        seconds = usage.ru_utime + usage.ru_stime
        costs.append(Cost(time.perf_counter() - start, seconds, usage.ru_maxrss / 1024, output))
    return min(costs)


def start(folder: Path) -> Iterator[Row]:
    ours, theirs = cost(*OPTEST, "--op=relu", repeats=5), cost(*ONNX, "test_relu_cpu", repeats=5)
    yield "ONNX, one node test", f"{theirs.wall:.1f} s"
    yield "optest run --op relu", f"{ours.wall:.2f} s, {ours.wall / theirs.wall:.2f} of ONNX's"
    yield "the same at quick effort", f"{cost(*OPTEST, '--op=relu', '--effort=quick', repeats=5).wall:.2f} s"


def rate(folder: Path) -> Iterator[Row]:
    theirs, ours = cost(*ONNX, repeats=2), cost(*OPTEST, *SAMPLE, "--check=output", "--durations=0")
    tests = int(theirs.output.split()[-1])
    checks = int(re.findall(r"numpy: ([\d,]+) pass", ours.output)[-1].replace(",", ""))
    yield "ONNX's node tests", f"{tests:,} in {theirs.cpu:.1f} CPU s, {tests / theirs.cpu:.0f} a second"
    ratio = checks / ours.cpu / (tests / theirs.cpu)
    yield (
        "output checks",
        f"{checks:,} in {ours.cpu:.0f} CPU s, {checks / ours.cpu:.0f} a second, {ratio:.1f}x",
    )
    by_op = re.findall(r"(?m)^ +\S+ +(\S+) +(\S+) +(\S+)  numpy \w+$", ours.output)
    kernel, reference, harness = (sum(map(float, column)) for column in zip(*by_op, strict=True))
    yield (
        "of those",
        f"{kernel:.0f} s in the kernel, {reference:.0f} in the reference, {harness:.0f} in the harness",
    )
    yield "the largest process", f"{ours.megabytes:.0f} MB"


def compiling(folder: Path) -> Iterator[Row]:
    def softmax(backend: str, waivers: str) -> Cost:
        return cost(*RUN, "--op=softmax", "--dtype=float32", f"--backend={backend}", f"--waivers={waivers}")

    eager = min(softmax("torch", "torch") for _ in range(2))
    yield "softmax in float32 on torch", f"{eager.wall:.1f} s"
    for backend in ("jax", "jax-jit"):
        run = softmax(backend, "jax")
        yield f"on {backend}", f"{run.wall:.1f} s, {run.wall / eager.wall:.1f}x"


def workers(folder: Path) -> Iterator[Row]:
    quick = [*OPTEST, *SAMPLE, "--effort=quick"]
    one, two = cost("taskset", "-c", "0", *quick), cost(*quick, "-n2")
    free = cost(*quick)  # Its backend's process uses the second core.
    for where, alone in (("held to one core", one), ("on both cores", free)):
        times = f"{two.wall:.0f} s and {alone.wall:.0f} s, {alone.wall / two.wall:.2f}x"
        yield f"two workers against one, {where}", times
    (folder / "twin.py").write_text(
        "import copy, optest\nbackend = copy.copy(optest.load_backend('numpy'))\nbackend.name = 'twin'\n"
    )
    both = cost(*quick, "--backend=numpy", f"--backend={folder}/twin.py")
    yield "a second backend in the run", f"{both.cpu / free.cpu - 1:.0%} more CPU time"


def gradient(folder: Path) -> Iterator[Row]:
    import numpy as np
    import torch

    import optest

    torch.set_num_threads(1)
    x, backend = np.random.default_rng(0).standard_normal((64, 128)), optest.load_backend("numpy")
    leaf = torch.from_numpy(x).requires_grad_()
    ours = min(timeit.repeat(lambda: optest.check(backend, "glu", x), number=1, repeat=20))
    theirs = min(
        timeit.repeat(lambda: torch.autograd.gradcheck(torch.nn.functional.glu, leaf), number=1, repeat=2)
    )
    yield "gradcheck of glu on [64, 128]", f"{theirs:.2f} s"
    yield "optest.check of the same, outputs too", f"{1000 * ours:.1f} ms, {theirs / ours:.0f}x"


def growth(folder: Path) -> Iterator[Row]:
    def run(specs: int = 1, cases: int = 1, rows: int = 8, chosen: str = "op*") -> Cost:
        home = Path(tempfile.mkdtemp(dir=folder))
        entries = ", ".join(f"{{name: c{n}, inputs: {{x: [{rows}, 100]}}}}" for n in range(cases))
        ops = [f"op{n}" for n in range(specs)]
        for op in ops:
            (home / f"{op}.yaml").write_text(SPEC.format(op=op, cases=entries))
        (home / "scaled.py").write_text(BACKEND.format(ops=ops))
        options = [f"--backend={home}/scaled.py", f"--specs={home}", f"--op={chosen}"]
        return cost(*RUN, *options, "--dtype=float32", "--effort=quick")

    for noun, key, size in [("specs", "specs", 50), ("cases", "cases", 500), ("elements", "rows", 2000)]:
        small, large = run(**{key: size}), run(**{key: 10 * size})
        ratios = (
            f"{large.wall / small.wall:.1f}x the time, {large.megabytes / small.megabytes:.1f}x the memory"
        )
        yield f"ten times the {noun}", ratios
    alone, among = (min(run(specs, chosen="op0") for _ in range(3)) for specs in (1, 500))
    yield "one op among 500 specs of yours", f"{among.wall:.2f} s, against {alone.wall:.2f} s alone"


# gradcheck takes 2 GB in this process. It goes last, since a child inherits its parent's peak memory.
SECTIONS = {section.__name__: section for section in (start, compiling, growth, workers, rate, gradient)}

if __name__ == "__main__":
    if strangers := set(sys.argv[1:]) - set(SECTIONS):
        raise SystemExit(f"no section is called {', '.join(strangers)}; choose from {', '.join(SECTIONS)}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in SECTIONS if name in (sys.argv[1:] or SECTIONS)]:
            for subject, figure in SECTIONS[name](Path(scratch)):
                print(f"| {subject} | {figure} |", flush=True)
