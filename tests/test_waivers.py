"""Known failures: waiver files, their drafts, and --require."""

import random
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from authoring import optest_command, write
from fates import fate_of, finish, read, start, write_backend

import optest.backends
from optest._base.result import Result
from optest._results.drafts import draft
from optest._results.record import Record
from optest._results.waivers import Waivers

SAMPLE = Path(__file__).parent / "formats" / "waivers-1.yaml"
RUN = ("run", "--backend", "fated.py", "--op", "op*", "--effort", "quick", "--in-process")
PROPERTIES = {"n": 2049, "values": "nan_last", "keepdim": True, "eps": 1e-5, "p": "inf", "axis": None}
FAILURE = Result("mine", "sum", "sum/rows/float16/n=2049", "float16", "grad", "fail", PROPERTIES)
FAILURE.symptom, FAILURE.tensor, FAILURE.budget_used = "values", "x", 3.0
NARROW_SUM = """\
import numpy as np, optest
backend = optest.Backend("mine", dtypes=["float32"])

@backend.op("cumsum")
def cumsum(x, *, axis):
    if x.size == 0:
        raise IndexError("empty")
    return np.cumsum(x, axis, dtype=x.dtype) * x.dtype.type(1.5 if x.size > 60 else 1)
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def waivers(text):
    return Waivers([write(Path("known.yaml"), text)]).within("quick", {"mine": {"torch": "2.10"}})


def run(waiver_text, *options):
    write(Path("known.yaml"), waiver_text)
    return optest_command(*RUN, "--waivers", "known.yaml", "--json", "out.json", *options)


@pytest.mark.parametrize(
    ("matching", "other"),
    [
        ("backend: m*", "backend: min"),
        ("op: [mean, sum]", "op: [mean, cumsum]"),
        ("case: '*/rows/*'", "case: rows"),
        ("dtype: FP16", "dtype: bf16"),
        ("dtype: '*16'", "dtype: '*32'"),
        ("check: grad", "check: output"),
        ("symptom: values", "symptom: SIG*"),
        ("max_budget: 3", "max_budget: 2.9"),
        ("properties: {n: 2049}", "properties: {m: 2049}"),
        ("properties: {n: '>2048, <=4096'}", "properties: {n: '>2049'}"),
        ("properties: {values: [ties, nan_*]}", "properties: {values: '>0'}"),
        ("properties: {keepdim: True}", "properties: {keepdim: 1}"),
        ("properties: {eps: 1e-5, p: inf}", "properties: {eps: 1e-5, p: -inf}"),
        ("properties: {axis: None}", "properties: {axis: 0}"),
        ("properties: {n: 2049, values: nan_last}", "properties: {n: 2049, values: normal}"),
        ("case: '*n=2[0-9]49', properties: {n: 2049}", "case: '*n=2[0-9]49', properties: {n: 1}"),
        ("tensor: [w*, x]", "tensor: weight"),
        ("effort: [quick, standard]", "effort: deep"),
        ("environment: {torch: 2.10}", "environment: {torch: 2.1}"),
        ("environment: {torch: [1.*, 2.*]}", "environment: {torch: '*', cuda: '*'}"),
    ],
)
def test_each_key_narrows_a_waiver(matching, other):
    statuses = [
        waivers(f"- {{{keys}, reason: r}}").applied(replace(FAILURE)).status for keys in (matching, other)
    ]
    assert statuses == ["waived", "fail"]


def test_no_waiver_hides_a_fault_in_a_spec_or_an_error_beyond_measure():
    assert waivers("- {op: '*', reason: all}").applied(replace(FAILURE, status="error")).status == "error"
    beyond = waivers("- {reason: r, max_budget: 9}").applied(replace(FAILURE, budget_used=None))
    assert (beyond.status, "past the max_budget of 9 that known.yaml:1" in beyond.message) == ("fail", True)


def test_a_waiver_of_errors_that_are_not_finite_hides_no_other():
    overflows = waivers("- {op: '*', non_finite: true, reason: r}")
    faults = [("values", None), ("frozen values", None), ("values", 1e30), ("shape", None)]
    found = [overflows.applied(replace(FAILURE, symptom=kind, budget_used=used)) for kind, used in faults]
    assert [result.status for result in found] == ["waived", "waived", "fail", "fail"]
    for keys, words in [("non_finite: false", "everything"), ("non_finite: true, max_budget: 2", "take one")]:
        with pytest.raises(ValueError, match=words):
            waivers(f"- {{{keys}, reason: r}}")


def test_modes(tmp_path):
    write_backend(tmp_path, op="fine, wrong, raise, segfault")
    text = """\
        - {properties: {fate: wrong}, reason: off by one}
        - {properties: {fate: [raise, fine]}, mode: flaky, reason: a race}
        - {properties: {fate: segfault}, mode: skip, reason: it takes the machine down}
    """
    done = run(text, "--dtype", "f32", "--strict-waivers")
    assert done.status == 0, done.text
    outcomes = {fate_of(r): (r["status"], r.get("waived_status")) for r in read("out.json")["results"]}
    assert outcomes == {
        "fine": ("pass", None),
        "wrong": ("waived", "fail"),
        "raise": ("waived", "fail"),
        "segfault": ("waived", None),
    }
    assert "segfault" not in Path("calls").read_text()
    done = run("- {op: '*', mode: skip, reason: everything}")
    assert (done.status, "nothing was checked on fated" in done.text) == (2, True)


def test_stale_waivers_are_reported_and_fail_a_strict_run(tmp_path):
    write_backend(tmp_path, op="fine", other="wrong")
    text = """\
        - {op: op, reason: fixed}
        - {op: op, properties: {fate: gone}, reason: renamed}
        - {op: no_such_op, reason: misspelt}
        - {op: op, mode: flaky, reason: may pass}
        - {op: other, reason: not selected}
        - {backend: theirs, reason: not run}
    """
    done = run(text)
    assert (done.status, run(text, "--strict-waivers").status) == (0, 1)
    assert [line for line in done.text.splitlines() if "stale" in line] == [
        "known.yaml:1: stale waiver, no longer fails: 2 pass (fixed)",
        "known.yaml:2: stale waiver, matches nothing (renamed)",
        "known.yaml:3: stale waiver, matches nothing (misspelt)",
    ]


def test_require_fails_what_is_not_checked(tmp_path):
    write_backend(tmp_path, op1="fine, unsupported", op2="unsupported")
    assert optest_command(*RUN, "--require", "op1", "--require", "op1/f64/output").status == 0
    for glob, missing in [("op*", "op2"), ("op2/f32", "op2/float32")]:
        done = optest_command(*RUN, "--require", glob)
        assert (done.status, done.text.splitlines()[-1]) == (
            1,
            f"required, but not checked on fated: {missing}",
        )
    done = run("- {op: op1, dtype: f64, mode: skip, reason: slow}", "--require", "op1/*")
    assert (done.status, "op1/float64" in done.text) == (1, True)
    for glob in ("opp1", "op1/flaot32", "op1/*/gard"):
        done = optest_command(*RUN, "--require", glob)
        assert (done.status, "did you mean" in done.text) == (2, True)


def test_a_draft_needs_reasons_and_then_covers_the_failures_and_no_pass():
    write(Path("mine.py"), NARROW_SUM)
    command = ("run", "--backend", "mine.py", "--op", "cumsum", "--effort", "quick", "--in-process")
    assert optest_command(*command, "--json", "before.json").status == 1
    assert optest_command("waive", "before.json", "--output", "known.yaml").status == 0
    drafted = Path("known.yaml").read_text()
    assert optest_command("waive", "before.json", "--output", "known.yaml").status == 2
    done = optest_command(*command, "--waivers", "known.yaml")
    assert (done.status, done.text.count("reason: this key is required")) == (2, drafted.count("reason:"))

    write(Path("known.yaml"), drafted.replace("reason:", "reason: known"))
    done = optest_command(*command, "--waivers", "known.yaml", "--strict-waivers", "--json", "after.json")
    assert done.status == 0, done.text
    before, after = (Counter(r["status"] for r in read(f)["results"]) for f in ("before.json", "after.json"))
    assert (after["waived"], after["pass"]) == (before["fail"], before["pass"])
    assert all(use["failing"] and not use["passed"] for use in read("after.json")["waivers"])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("op:", "op: it has no value"),
        ("op: None", "op: it has no value"),
        ("op: sum\n  max_budget:", "max_budget: it has no value"),
        ("properties: {}", "would waive everything"),
        ("", "would waive everything"),
        ("mode: flaky", "would waive everything"),
        ("op: ! relu", "a leading ! starts one"),
        ("op: '!relu'", "! does not negate"),
        ("op: relu, tanh", "write [relu, tanh]"),
        ("op: relu|tanh", "can match no name"),
        ("symptom: values, dtype", "write [values, dtype]"),
        ("properties: {values: 'ties, large'}", "write [ties, large]"),
        ("properties: {n: '=>1024'}", 'as in ">=1024"'),
        ("properties: {n: '==5'}", "write a comparison"),
        ("properties: {n: 64..128}", "write a comparison"),
        ("effort: quik", "did you mean 'quick'?"),
        ("tensor: x\n  mode: skip", "has no tensor"),
    ],
)
def test_an_entry_that_would_not_mean_what_it_says_is_refused(keys, cause):
    with pytest.raises(ValueError, match=rf"known.yaml:\d: .*{re.escape(cause)}"):
        waivers(f"- reason: known\n  {keys}")


@pytest.mark.parametrize("name", ["3.10", "007", "1e5", "True", "inf"])
def test_a_name_is_read_as_it_was_typed(name):
    for keys in f"backend: {name}", f"backend: [{name}]", f"x-it: &it {name}, backend: *it":
        assert waivers(f"- {{{keys}, reason: r}}").applied(replace(FAILURE, backend=name)).status == "waived"


def test_a_waiver_is_stale_only_at_its_greatest_effort_and_in_its_environment(tmp_path):
    write_backend(tmp_path, op="fine")
    for keys, status in [
        ("effort: quick", 1),
        ("effort: [quick, standard]", 0),
        ("environment: {gpu: '*'}", 0),
    ]:
        assert run(f"- {{op: op, {keys}, reason: r}}", "--strict-waivers").status == status


def test_a_file_that_is_wholly_for_another_environment_is_pointed_out(tmp_path):
    write_backend(tmp_path, op="fine")
    elsewhere = "- {op: op, environment: {gpu: H1*}, reason: r}\n"
    assert "no waiver in known.yaml holds for fated: its gpu is not stated, not H1*" in run(elsewhere).text
    assert "no waiver in" not in run(elsewhere + "- {op: op, mode: flaky, reason: r}").text


def test_an_adapters_name_stands_for_its_file_unless_a_file_has_that_name():
    Path("torch").mkdir()  # As in a checkout of PyTorch.
    write(Path("jax"), "- {op: relu, reason: mine}")
    shipped = Path(optest.backends.__path__[0], "torch_backend/waivers.yaml")
    for names in (["torch"], ["torch-compile", "torch"]):
        assert Waivers(names).entries == Waivers([shipped]).entries != []
    assert [waiver.reason for waiver in Waivers(["jax"]).entries] == ["mine"]


def relu_run(error, status, *options):
    """It is wrong by this share, an expression in x."""
    kernel = f"lambda x: np.maximum(x, 0) * np.float32(1 + ({error}))"
    write(
        Path("mine.py"),
        f"import numpy as np, optest\nbackend = optest.Backend('mine')\nbackend.op('relu')({kernel})",
    )
    return finish(start("run", "--backend", "mine.py", "--op", "relu", "--dtype", "f32", *options), status)


def test_a_draft_from_chosen_cases_covers_those_alone_and_only_errors_of_their_size():
    cases = [word for n in (7, 8, 9) for word in ("--case", f"relu/any_shape/float32/lead=2x,n={n}")]
    relu_run("1e-4", 1, *cases, "--json", "run.json")
    assert optest_command("waive", "run.json", "--reason", "r", "--output", "known.yaml").status == 0
    relu_run("1e-4", 0, *cases, "--waivers", "known.yaml")
    relu_run("1e-4", 1, "--effort", "quick", "--waivers", "known.yaml")
    assert "past the max_budget" in relu_run("0.1", 1, *cases, "--waivers", "known.yaml")


def test_a_drafted_rule_holds_only_at_the_efforts_that_it_was_tried_at():
    relu_run("0 / (x.size <= 40)", 1, "--effort", "quick", "--json", "run.json")
    assert optest_command("waive", "run.json", "--reason", "r", "--output", "known.yaml").status == 0
    assert "properties: " in Path("known.yaml").read_text()
    relu_run("0 / (x.size <= 40)", 0, "--effort", "quick", "--waivers", "known.yaml", "--strict-waivers")
    relu_run("0 / (x.size <= 100_000)", 1, "--waivers", "known.yaml")


def test_the_draft_for_20000_failures_is_read_back_and_covers_just_those():
    rng = random.Random(0)
    found = [
        replace(
            FAILURE,
            op=f"op{n % 50}",
            case=f"op{n % 50}/{'long_name_' * 5}/float16/n={n}",
            properties={"n": n},
        )
        for n in range(40_000)
    ]
    for result in rng.sample(found, 20_000):
        result.status = "pass"
    record = Record(seed=0, effort="quick", complete=True, results=found)
    known = waivers("".join(draft([record], "known")))
    assert Path("known.yaml").stat().st_size > 1 << 20
    assert all(bool(known.selecting(result)) == (result.status == "fail") for result in found)


def test_all_mistakes_come_at_once_with_their_lines():
    text = """\
        - op: sum
        - {opp: sum, reason: r}
        - {dtype: flaot16, reason: r}
        - {mode: xfial, check: gard, reason: r}
        - {mode: skip, max_budget: 2, reason: r}
        - {properties: {n: '>big'}, max_budget: -1, reason: r}
    """
    done = run(text)
    assert done.status == 2
    for line, words in [
        (1, "reason: this key is required"),
        (2, "did you mean 'op'?"),
        (3, "did you mean 'float16'?"),
        (4, "did you mean 'xfail'?"),
        (4, "did you mean 'grad'?"),
        (5, "has no max_budget"),
        (6, "write a comparison with a number"),
        (6, "greater than 0"),
    ]:
        assert any(f"known.yaml:{line}: " in own and words in own for own in done.text.splitlines()), words
    assert "start each entry with '- '" in run("op: sum\nreason: r").text


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_format_1_opens_whole_however_it_was_saved(encoding, newline):
    path = Path("my waivers.yml")
    path.write_text(SAMPLE.read_text(encoding="utf-8"), encoding=encoding, newline=newline)
    assert [waiver.model_dump(exclude_defaults=True) for waiver in Waivers([path]).entries] == [
        {
            "backend": ["mine"],
            "op": ["sum", "mean"],
            "dtype": ["float16"],
            "check": ["output"],
            "symptom": ["values"],
            "properties": {"n": [">2048, <=70001"], "values": ["same_sign", "nan_*"], "keepdim": [True]},
            "max_budget": 50.0,
            "reason": "accumulates in float16 — see café/README",
        },
        {"backend": ["mine"], "op": ["scatter_*"], "mode": "flaky", "reason": "atomics"},
        {"case": ["sort/*/n=70001*"], "mode": "skip", "reason": "hangs the device"},
    ]
