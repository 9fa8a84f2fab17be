"""`optest bench` times only what is right, and the kernel alone. Times here come from a made-up clock."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from planting import write_spec

import optest
from optest._backend import stopwatch
from optest._backend.driver import Driver
from optest._engine.run import Run
from optest._engine.settings import Settings
from optest._tools.bench.contest import bench_cases, measure
from optest._tools.bench.measurement import geometric_means

SAMPLE = Path(__file__).with_name("formats") / "bench-1.json"
SPEC = """
op: square
dtypes: [float32, float64]
inputs: {x: {grad: true}}
reference: ref.py:square
cases:
  - {name: small, inputs: {x: [n]}}
bench:
  - {name: large, inputs: {x: [10, 100]}}
"""
BACKENDS = """
import os
import optest

def squarer(name, factor):
    backend = optest.Backend(name)
    backend.op("square")(lambda x: factor * x * x)
    backend.grad("square")(lambda dout, x: {"x": 2 * x * dout})
    backend.environment = lambda: {"threads": os.environ["OMP_NUM_THREADS"]}
    return backend

right, also_right, wrong = squarer("right", 1), squarer("also-right", 1), squarer("wrong", 1.001)
empty = optest.Backend("empty")
empty.op("relu")(abs)
"""


@pytest.fixture
def specs(tmp_path):
    return tuple(map(str, write_spec(tmp_path, SPEC, "def square(x): return x * x")))


class Queue(optest.Backend):
    """A device whose work takes time only when it is waited for. Copies are slow, and so are first calls."""

    now = 0.0

    def __init__(self, name, seconds=0.001, slope=2, has_gradient=True):
        super().__init__(name)
        self.seconds, self.slope, self.queued, self.is_cold = seconds, slope, 0.0, True
        self.op("square")(self.square)
        if has_gradient:
            self.grad("square")(self.square_grad)

    def square(self, x):
        self.queued += self.seconds + 0.01 * self.is_cold
        self.is_cold = False
        return x * x

    def square_grad(self, dout, x):
        self.queued += 3 * self.seconds
        return {"x": self.slope * x * dout}

    def to_device(self, array):
        self.queued += 1
        self.is_cold = True
        return array

    def synchronize(self):
        Queue.now, self.queued = Queue.now + self.queued, 0.0


class Autodiff(Queue):
    def vjp(self, forward, inputs, cotangents, needs):
        forward(inputs["x"])
        return self.square_grad(*cotangents, inputs["x"])


@pytest.fixture
def timed(specs, monkeypatch):
    monkeypatch.setattr(stopwatch, "perf_counter", lambda: Queue.now)

    def run(*backends):
        with Run(Settings(ops=("square",), specs=specs), executors=list(map(Driver, backends))) as run:
            rows = measure(run.targets, *bench_cases(run), backends[0].name)
            return {(row.result.backend, row.direction): row for row in rows}

    return run


@pytest.mark.parametrize("backend", [Queue("device"), Autodiff("device", has_gradient=False)])
def test_a_time_is_of_the_finished_kernel_without_copies_or_warm_up(timed, backend):
    forward, backward = timed(backend).values()
    assert (forward.median_seconds, backward.median_seconds) == pytest.approx((0.001, 0.003))
    assert forward.spread == pytest.approx(0, abs=1e-6)
    assert forward.samples == pytest.approx(250, abs=1)
    # x and the output, then x, the cotangent and the gradient.
    assert forward.gigabytes_per_second == pytest.approx(2 * 4000 / 0.001 / 1e9)
    assert backward.gigabytes_per_second == pytest.approx(3 * 4000 / 0.003 / 1e9)


def test_more_backends_cost_no_more_calls_of_the_reference(timed, tmp_path, capsys):
    write_spec(tmp_path, SPEC, "def square(x):\n    print('called')\n    return x * x")
    timed(Queue("one"))
    alone = capsys.readouterr().out.count("called")
    timed(Queue("one"), Queue("two"), Queue("three"))
    assert capsys.readouterr().out.count("called") == alone > 0


def test_ratios_are_to_the_baseline_and_leave_out_what_is_wrong(timed):
    rows = timed(Queue("base", 0.004), Queue("fast", 0.001), Queue("half-right", 0.002, slope=2.01))
    assert rows["half-right", "backward"].result.status == "fail"
    assert rows["half-right", "backward"].median_seconds is None
    means = {name: tuple(mean.values()) for name, mean in geometric_means(rows.values()).items()}
    np.testing.assert_allclose(
        [means[name] for name in ("base", "fast", "half-right")], [(1, 2), (4, 2), (2, 1)]
    )


def test_there_is_no_ratio_where_the_baseline_has_no_time(timed):
    rows = timed(Queue("base", has_gradient=False), Queue("other"))
    assert rows["base", "backward"].result.status == "unsupported"
    assert rows["other", "backward"].median_seconds
    assert rows["other", "backward"].ratio is None


@pytest.fixture
def bench(tmp_path, specs):
    (tmp_path / "mine.py").write_text(BACKENDS)

    def run(backends, *options):
        command = [sys.executable, "-m", "optest", "bench", "--specs", *specs, "--op", "square", *options]
        command += [f"--backend=mine.py:{name}" for name in backends.split()]
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"COLUMNS": "200"}
        )
        return done.returncode, done.stdout + done.stderr

    return run


def test_the_table_and_the_json(bench, tmp_path):
    status, text = bench("right also_right", "--baseline=also-right", "--threads=1", "--json=out.json")
    assert status == 0, text
    assert "square/large/float32" in text
    assert "times as fast as also-right (geometric mean of 2)" in text
    written, sample = (json.loads(path.read_text()) for path in (tmp_path / "out.json", SAMPLE))
    assert written.keys() >= sample.keys()
    assert all(row.keys() >= sample["results"][0].keys() for row in written["results"])
    assert [row["ratio"] for row in written["results"] if row["backend"] == "also-right"] == [1, 1]
    assert '"threads": "1"' in json.dumps(written["environment"])


def test_a_wrong_kernel_gets_its_failure_and_no_time(bench, tmp_path):
    status, text = bench("wrong", "--json=out.json")
    assert status == 1
    assert "fail: wrong square/large/float32 forward" in text
    rows = json.loads((tmp_path / "out.json").read_text())["results"]
    assert [(row["status"], row["median_seconds"]) for row in rows] == [("fail", None), ("not_run", None)]


@pytest.mark.parametrize(
    ("backend", "option", "complaint"),
    [
        ("empty", "--threads=1", "nothing was timed for empty: no kernel"),
        ("right", "--baseline=other", "not among the backends (right)"),
        ("right", "--dtype=float16", "has a `bench` case in float16"),
        ("right", "--threads=0", "--threads takes 1 to"),
    ],
)
def test_timing_nothing_is_an_error(bench, backend, option, complaint):
    status, text = bench(backend, option)
    assert status == 2
    assert complaint in text
