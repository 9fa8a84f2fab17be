"""One invariant: plant a wrong answer or a gap at any call, tensor, shard or door, and nothing is green."""

import itertools
import shutil
import unittest
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from xml.etree import ElementTree

import numpy as np
import pytest
from authoring import optest_command, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from test_vectors import answer, export

import optest
from optest._spec.catalogue import Catalogue

SPEC = """\
op: blend
dtypes: [float16, float32]
inputs: {x: {grad: true}, y: {grad: true}}
outputs: [product, total]
reference: blend.py:blend
values: {only: normal}
cases: [{name: rows, inputs: {x: [2, 9], y: [2, 9]}}]
"""
TENSORS = ("product", "total", "x", "y")
WRONG_ANSWERS = ("far off", "NaN", "zero", "wrong shape", "exception")
GAPS = ("lost", "torn", "cannot load", "declines", "only declines its gradient", "another driver")
X, Y = np.random.default_rng(0).uniform(1, 2, (2, 2, 9)).astype(np.float32)
BACKEND = "import test_no_false_green\nbackend = test_no_false_green.BACKENDS[-1]"
BACKENDS = []
EXAMPLES = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


@dataclass
class Plant:
    """It spoils one answer: the `at`th that the kernels give for its tensor."""

    kind: str | None = None
    tensor: str = "product"
    at: int = 0
    element: int = 0
    gap: str | None = None  # What is amiss in the process that is running.
    answers: itertools.count = field(default_factory=itertools.count)

    def __call__(self, tensors):
        if self.gap == "declines" or (self.gap == "only declines its gradient" and "product" not in tensors):
            raise optest.Unsupported("not here")
        if self.tensor in tensors and next(self.answers) == self.at and self.kind:
            tensors[self.tensor] = self.spoilt(np.array(tensors[self.tensor]))
        return tensors

    def spoilt(self, array):
        if self.kind == "exception":
            raise RuntimeError("planted")
        if self.kind == "wrong shape":
            return array[:1]
        if self.kind == "zero":
            return np.zeros_like(array)
        array.flat[self.element % array.size] = np.nan if self.kind == "NaN" else 1000
        return array


class Planted(optest.Backend):
    def __init__(self, plant, is_autodiff):
        super().__init__("planted", specs=["specs"])
        self.plant = plant
        self.op("blend")(self.forward)
        if not is_autodiff:
            self.grad("blend")(self.gradient)

    def setup(self):
        if self.plant.gap == "cannot load":
            raise optest.Unsupported("no device")

    def environment(self):
        return {"driver": 2 if self.plant.gap == "another driver" else 1}

    def forward(self, x, y):
        return tuple(
            self.plant({"product": x * y, "total": (x.astype(float) + y).sum(-1).astype(x.dtype)}).values()
        )

    def gradient(self, dout, x, y, needs):
        found = {"x": dout[0] * y + dout[1][:, None], "y": dout[0] * x + dout[1][:, None]}
        return self.plant({name: found[name] for name in needs})

    def vjp(self, forward, inputs, cotangents, needs):
        forward(*inputs.values())
        return self.gradient(cotangents, *inputs.values(), needs)


@dataclass
class Scene:
    """Each door returns, for everything that it leaves or says, whether that is green."""

    plant: Plant
    is_autodiff: bool
    shards: int = 1
    gap: tuple[str, int] | None = None  # And the shard that has it.

    def backend(self):
        """A file is imported once in a process, so each start has a file of its own."""
        BACKENDS[:] = [Planted(self.plant, self.is_autodiff)]
        return write(Path(mkdtemp(dir=".")) / "planted.py", BACKEND)

    def run(self):
        statuses, greens = [], {}
        for index in range(self.shards):
            self.plant.gap = self.gap[0] if self.gap and self.gap[1] % self.shards == index else None
            file = Path("night", f"{index}.json")
            options = ["--op", "blend", "--effort", "quick", "--in-process", "--waivers", "known.yaml"]
            options += ["--require", "blend/*/grad", "--shard", f"{index + 1}/{self.shards}", "--json", file]
            statuses.append(
                optest_command("run", "--backend", self.backend(), *options, "--junit", "run.xml").status
            )
            assert is_green("run.xml") == (statuses[-1] == 0)
            if self.plant.gap == "lost":
                file.unlink()
            if self.plant.gap == "torn":
                file.write_bytes(file.read_bytes()[:-9])
        if not self.gap:
            greens["exit statuses"] = not any(statuses)
        return greens | readers("night")

    def verify(self):
        cases = export(Path("vectors"), "--specs", "specs", "--op", "blend")
        with suppress(RuntimeError):  # The program then writes no more files.
            for case in cases:
                backend = Planted(Plant(), self.is_autodiff)
                answer(Path("vectors"), case, Spoiling(backend, self.plant), Catalogue(["specs"]))
        options = (
            "--specs",
            "specs",
            "--waivers",
            "known.yaml",
            "--name",
            "planted",
            "--json",
            "night/0.json",
        )
        return {"exit status": optest_command("verify", "vectors", *options).status == 0} | readers(
            "night", False
        )

    def pytest(self):
        options = [f"--optest-backend={self.backend()}", "--optest-in-process", "--optest-effort=quick"]
        options += ["--optest-waivers=known.yaml", "--junit-xml=pytest.xml", "-p", "no:cacheprovider", "-qq"]
        status = pytest.main([*options, "--rootdir=.", "--capture=sys", "specs"])
        return {"exit status": status == 0, "JUnit": is_green("pytest.xml")}

    def check(self):
        return {
            "returned": passes(lambda: optest.check(Planted(self.plant, self.is_autodiff), "blend", X, Y))
        }

    def op_test(self):
        test = optest.OpTest()
        vars(test).update(
            op_type="blend", inputs={"X": X, "Y": Y}, backend=Planted(self.plant, self.is_autodiff)
        )
        return {
            "passed": passes(lambda: (test.check_output(), test.check_grad(["X", "Y"], ["product", "total"])))
        }


@dataclass
class Spoiling:
    """Another program, of whose answers optest sees only those that it writes down."""

    backend: Planted
    plant: Plant

    def call(self, op, **arguments):
        return tuple(
            self.plant(dict(zip(TENSORS, self.backend.call(op, **arguments), strict=False))).values()
        )

    def call_grad(self, op, dout, **arguments):
        return self.plant(self.backend.call_grad(op, dout, **arguments))


def passes(assertion):
    with suppress(AssertionError, unittest.SkipTest):
        assertion()
        return True
    return False


def is_green(junit):
    root = ElementTree.parse(junit).getroot()
    return root.find(".//failure") is None and root.find(".//error") is None


def readers(folder, has_baseline=True):
    views = ("--json", "merged.json", "--junit", "all.xml", "--markdown", "all.md", "--html", "all.html")
    greens = {"report": optest_command("report", folder, *views).status == 0, "JUnit": is_green("all.xml")}
    greens["Markdown"] = Path("all.md").read_text().startswith("## optest: No failures")
    greens["page"] = '"bad":false' in Path("all.html").read_text()
    greens["merged file"] = optest_command("report", "merged.json").status == 0
    if has_baseline and Path("baseline.json").exists():
        greens["compare"] = optest_command("compare", "baseline.json", "merged.json").status == 0
    return greens


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """By door, tensor and kind of gradient: last night's green folder, and how many answers were given."""
    found = {}

    def look_up(door, tensor, is_autodiff, shards):
        if (key := (door, tensor, is_autodiff, shards)) not in found:
            folder = tmp_path_factory.mktemp("clean")
            write(folder / "specs" / "blend.yaml", SPEC)
            write(folder / "specs" / "blend.py", "def blend(x, y):\n    return x * y, (x + y).sum(-1)")
            others = ", ".join(name for name in TENSORS if name != tensor)
            write(folder / "known.yaml", f"- {{tensor: [{others}], reason: they are not the one}}")
            with chdir(folder):
                scene = Scene(Plant(tensor=tensor), is_autodiff, shards)
                assert set(getattr(scene, door)().values()) == {True}
                if door == "run":
                    shutil.copy("merged.json", "baseline.json")
            found[key] = folder, next(scene.plant.answers)
        folder, answers = found[key]
        copy = tmp_path_factory.mktemp("planted") / "again"
        return shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("vectors")), answers

    return look_up


@pytest.mark.parametrize("door", ["run", "verify", "pytest", "check", "op_test"])
@settings(EXAMPLES, max_examples=16)
@given(
    kind=st.sampled_from(WRONG_ANSWERS),
    tensor=st.sampled_from(TENSORS),
    is_autodiff=st.booleans(),
    element=st.integers(0, 17),
    data=st.data(),
)
def test_one_wrong_answer_leaves_nothing_green(clean, door, kind, tensor, is_autodiff, element, data):
    shards = data.draw(st.integers(1, 3)) if door == "run" else 1
    folder, answers = clean(door, tensor, is_autodiff, shards)
    plant = Plant(kind, tensor, data.draw(st.integers(0, answers - 1)), element)
    with chdir(folder):
        greens = getattr(Scene(plant, is_autodiff, shards), door)()
    assert [name for name, green in greens.items() if green] == []


@settings(EXAMPLES, max_examples=30)
@given(
    gap=st.sampled_from(GAPS), shard=st.integers(0, 1), shards=st.integers(1, 2), is_autodiff=st.booleans()
)
def test_one_gap_leaves_nothing_green(clean, gap, shard, shards, is_autodiff):
    shards = 2 if gap == "another driver" else shards
    folder, _ = clean("run", "product", is_autodiff, shards)
    with chdir(folder):
        greens = Scene(Plant(), is_autodiff, shards, (gap, shard)).run()
    assert [name for name, green in greens.items() if green] == []
