"""What was not checked never reads as checked."""

from pathlib import Path

import numpy as np
import pytest
from authoring import optest_command, write
from fates import write_backend

import optest
from optest._backend.driver import Driver
from optest._base.result import CheckEnded, Outcome
from optest._engine.run import Run
from optest._engine.settings import Settings
from optest._results.waivers import Waivers

KERNELS = """\
import numpy as np, optest
backend = optest.Backend("k", rejects=ValueError)

def declining(x, **attrs):
    raise optest.Unsupported("not yet")

def only_empty(x, *, axis=0):
    if not -x.ndim <= axis < max(x.ndim, 1):
        raise ValueError("no such axis")
    return declining(x) if x.size else x.copy()

backend.op("abs")(lambda x: np.abs(x))
backend.op("tanh")(declining)
backend.op("relu")(only_empty)
backend.op("softmax")(only_empty)
"""
RUN = ("run", "--backend", "k.py", "--effort", "quick", "--in-process", "--json", "out.json")
OP_TEST = """\
import numpy as np, optest

class TestIt(optest.OpTest):
    op_type, inputs = "OP", {"X": np.float32([[-1, 2]])}

    def test_output(self):
        self.check_output()
"""


@pytest.fixture(autouse=True)
def elsewhere(pytester):
    write(Path("k.py"), KERNELS)


@pytest.mark.parametrize(
    ("options", "unmet"),
    [
        ("--require sigmoid/float32/grad --dtype f32", "sigmoid/float32/grad"),
        ("--require sigmoid --op abs", "sigmoid"),
        ("--require sigm* --op abs", "sigmoid"),
        ("--require abs/float16 --op abs --dtype float32", "abs/float16"),
        ("--require */float16 --op abs --dtype float32", "abs/float16"),
        ("--require abs/float32/output --op abs --op tanh --check grad --check error", "abs/float32/output"),
        ("--require relu/float32/output --op abs --op relu", "relu/float32/output"),
        ("--require softmax --op abs --op softmax", "softmax"),
        ("--require */float32/output --op abs", None),
        ("--require abs/*/* --op abs --dtype f32 --check output", None),
    ],
)
def test_require_holds_only_where_something_real_was_checked(options, unmet):
    for done in optest_command(*RUN, *options.split()), optest_command("report", "out.json"):
        assert bool(done.status) == bool(unmet), done.text
        assert not unmet or f"required, but not checked on k: {unmet}" in done.text.splitlines()


def test_a_requirement_that_no_spec_could_meet_is_refused():
    done = optest_command(*RUN, "--op", "abs", "--require", "argmax/float32/grad")
    assert (done.status, "no spec has such cases" in done.text) == (2, True)


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--op relu", 2),
        ("--op softmax", 2),
        ("--op abs --op relu", 2),
        ("--case relu/any_shape/float32/lead=2x,n=0", 0),
    ],
)
def test_empty_tensors_and_refusals_are_not_enough_unless_they_are_all_that_was_asked(options, status):
    assert optest_command(*RUN, *options.split()).status == status


@pytest.mark.parametrize(
    ("scope", "is_given_up"), [("op: op", True), ("properties: {elements: '<35'}", False)]
)
def test_after_waived_crashes_only_cases_that_the_waiver_covers_are_given_up(tmp_path, scope, is_given_up):
    class Crashing(Driver):
        def run(self, call):
            raise CheckEnded(Outcome("crash", "SIGSEGV"))

    backend = write_backend(tmp_path, op="fine")
    entry = "  - {name: nN, inputs: {x: {shape: [N], value: 1}}, attrs: {fate: fine}}\n"
    with (tmp_path / "specs" / "op.yaml").open("a") as spec:
        spec.writelines(entry.replace("N", str(length)) for length in range(10, 40))
    waivers = Waivers([write(Path("known.yaml"), f"- {{{scope}, symptom: SIGSEGV, reason: known}}")])
    executors = [Crashing(optest.load_backend(str(backend)))]
    with Run(Settings(ops=("op",), effort="quick"), waivers, executors) as run:
        statuses = {result.status for result in run.results(run.units[0])}
    assert ("crash" not in statuses, "not_run" in statuses or not is_given_up) == (is_given_up, True)


def test_a_place_is_the_backend_that_it_names_and_never_silently_numpy():
    write(Path("bad.py"), "import optest\nbackend = optest.Backend('bad')\nbackend.op('relu')(lambda x: -x)")
    test = optest.OpTest()
    test.op_type, test.inputs = "relu", {"X": np.float32([-1, 2])}
    for place in "bad.py", Path("bad.py"):
        with pytest.raises(AssertionError, match="bad: the output of relu"):
            test.check_output_with_place(place)
    for place, words in ("bda.py", "does not exist"), (object(), "is no backend"):
        with pytest.raises(ValueError, match=words):
            test.check_grad_with_place(place, ["X"], "Out")
    with pytest.raises(AssertionError, match="returned False"):
        test.check_output_customized(lambda outputs: (outputs[0] < 0).any())
    test.backend = "numpy"
    test.check_output_with_place(object())


@pytest.mark.parametrize("workers", [(), ("-n2",)])
@pytest.mark.parametrize(("ops", "status"), [("tanh", 1), ("relu and not leaky", 1), ("tanh or abs", 0)])
def test_pytest_fails_if_nothing_was_checked_on_a_backend(pytester, workers, ops, status):
    options = ("--optest-backend=k.py", "--optest-effort=quick", *workers)
    done = pytester.runpytest_subprocess(*options, "-k", f"float32 and ({ops})")
    assert (done.ret, "optest: nothing was checked on k" in done.outlines) == (status, bool(status))


@pytest.mark.parametrize(("op", "status"), [("tanh", 1), ("abs", 0)])
def test_so_it_does_if_every_op_test_is_skipped(pytester, op, status):
    write(Path("test_it.py"), OP_TEST.replace("OP", op))
    assert pytester.runpytest_subprocess("test_it.py", "--optest-backend=k.py").ret == status


def test_pytest_loads_the_backend_even_if_no_spec_is_collected(pytester):
    write(Path("tests/test_own.py"), "def test_own():\n    assert 1 + 1 == 2")
    done = pytester.runpytest_subprocess("tests", "--optest-backend", "nosuch.py")
    assert (done.ret, "nosuch.py does not exist" in done.stderr.str()) == (4, True)
    done = pytester.runpytest_subprocess("tests", "--optest-backend=k.py")
    assert (done.ret, "no spec or OpTest was among the tests" in done.stdout.str()) == (0, True)


def test_failures_are_rerun_by_lf_and_by_their_printed_ids(pytester, monkeypatch):
    write(Path("k.py"), KERNELS + 'backend.op("abs", dtypes=["float32"])(lambda x: x.copy())')
    write(Path("pytest.ini"), f"[pytest]\naddopts = --optest-backend={Path.cwd()}/k.py --optest-effort=quick")
    write(Path("tests/test_own.py"), "def test_own():\n    assert False")
    write(Path("shapes/abs.yaml"), "op: abs\nextends: abs\ncases: [{name: mine, inputs: {x: [5]}}]")
    for _ in "with a spec file", "with none":
        first = pytester.runpytest_subprocess("--cache-clear", "-k", "own or (abs and float32)")
        first.assert_outcomes(failed=2)
        pytester.runpytest_subprocess("--lf").assert_outcomes(failed=2)
        (printed,) = (
            line.split()[1] for line in first.outlines if line.startswith("FAILED") and "abs" in line
        )
        pytester.runpytest_subprocess(printed).assert_outcomes(failed=1)
        Path("shapes/abs.yaml").unlink(missing_ok=True)
    pytester.runpytest_subprocess(printed, "tests", "-n2").assert_outcomes(failed=2)
    assert pytester.runpytest_subprocess("optest::abs[flaot32]").ret == 4
    monkeypatch.chdir("tests")
    pytester.runpytest_subprocess(f"../{printed}").assert_outcomes(failed=1)
