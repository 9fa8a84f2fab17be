"""--max-time, --fail-fast, --durations and globs of cases. What did not run never reads as a pass."""

import itertools
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from authoring import optest_command, write
from fates import fate_of, finish, read, start, write_backend
from planting import backend_of, run_of

from optest._base import accounts
from optest._base.result import Result
from optest._engine import schedule, session
from optest._engine.run import Run
from optest._engine.schedule import Reach, Task, Unit
from optest._engine.session import Session, new_record
from optest._engine.settings import Settings

RUN = ("run", "--backend", "fated.py", "--op", "op*", "--effort", "quick", "--json", "out.json")
IN_PROCESS = (*RUN, "--in-process")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def a_second_a_case(monkeypatch):
    monkeypatch.setattr(schedule, "monotonic", itertools.count().__next__)


def statuses():
    return Counter(result["status"] for result in read("out.json")["results"])


def test_what_time_left_out_is_not_run_and_every_report_says_so(tmp_path, a_second_a_case):
    write_backend(tmp_path, op="a, b, c, d, e")
    done = optest_command(*IN_PROCESS, "--max-time", 3, "--junit", "out.xml")
    record = read("out.json")
    assert (done.status, statuses()) == (0, {"pass": 3, "not_run": 7})
    assert (record["complete"], record["partial"]) == (False, True)
    assert "fated: 3 pass, 7 not_run (a partial run)" in done.text
    tests = ElementTree.parse("out.xml").findall(".//testcase")
    assert [test.find("skipped").get("message")[:7] for test in tests] == ["partial"] * 2
    assert optest_command("report", "out.json", "--markdown", "s.md", "--html", "p.html").status == 0
    assert Path("s.md").read_text().startswith("## optest: Partial run: No failures, 3 passing")
    assert "Partial run: No failures" in Path("p.html").read_text()


def test_a_partial_run_cannot_show_that_nothing_regressed_and_can_be_finished(tmp_path, a_second_a_case):
    write_backend(tmp_path, op="a, b, c, d, e")
    optest_command(*IN_PROCESS, "--max-time", 3)
    assert optest_command("compare", "out.json", "out.json").status == 1
    assert optest_command(*IN_PROCESS, "--resume").status == 0
    assert (read("out.json")["complete"], statuses()) == (True, {"pass": 10})
    assert set(Counter(Path("calls").read_text().splitlines()).values()) == {3}  # Each case's calls, once.


def test_a_limit_that_is_not_reached_changes_nothing(tmp_path):
    write_backend(tmp_path, op="a, b")
    done = optest_command(*IN_PROCESS, "--max-time", 1000, "-x")
    assert (done.status, read("out.json")["complete"], "partial" in done.text) == (0, True, False)


@pytest.mark.parametrize(("first", "status"), [("a", 2), ("wrong", 1)])
def test_an_op_that_got_no_check_leaves_no_verdict_unless_something_failed(tmp_path, first, status):
    write_backend(tmp_path, op1=f"{first}, b", op2="a, b")
    done = optest_command(*IN_PROCESS, "--max-time", 0)
    assert (done.status, optest_command("report", "out.json").status) == (status, status)
    assert ("time ran out before any check of 1 op on fated: op2" in done.text) == (status == 2)


def test_every_op_gets_a_few_cases_before_any_gets_many(tmp_path, a_second_a_case):
    write_backend(tmp_path, **{f"op{n}": ", ".join("abcdefghij") for n in range(3)})
    assert optest_command(*IN_PROCESS, "--max-time", 12).status == 0
    passed = Counter((r["op"], r["dtype"]) for r in read("out.json")["results"] if r["status"] == "pass")
    assert passed == {(f"op{n}", "float32"): 4 for n in range(3)}


def test_each_dtype_gets_its_quick_cases_before_any_gets_the_rest():
    with run_of(backend_of("negative", np.negative), "negative", ["float16", "float32"]) as run:
        tasks = sorted(schedule.tasks_of(run.units, run.is_covered, run.settings), key=lambda one: one.turn)
    assert [(task.unit.dtype, task.reach) for task in tasks] == [
        ("float32", Reach.OPENING),
        ("float16", Reach.OPENING),
        ("float16", Reach.WHOLE),
        ("float32", Reach.WHOLE),
    ]


def test_many_ops_that_were_not_reached_are_not_planned(tmp_path, monkeypatch):
    monkeypatch.setattr(session, "_MOST_OPS_LISTED", 1)
    write_backend(tmp_path, op1="wrong, b", op2="a, b")
    done = optest_command(*IN_PROCESS, "-x", "--dtype", "float32")
    left = [result["case"] for result in read("out.json")["results"] if result["status"] == "not_run"]
    assert (done.status, left) == (1, ["op1/*/float32*", "op2/*/float32*"])
    assert "left out at least 2 checks" in done.text
    assert optest_command("report", "out.json", "--html", "p.html", "--junit", "j.xml").status == 1
    assert optest_command("waive", "out.json", "--reason", "known").status == 0
    assert optest_command(*IN_PROCESS, "--dtype", "float32", "--resume").status == 1
    assert statuses() == {"fail": 1, "pass": 3}


@pytest.mark.parametrize("workers", [0, 2])
def test_fail_fast_passes_over_what_is_waived_and_explains_the_first_that_is_not(tmp_path, workers):
    write_backend(tmp_path, op="a, raise, wrong, segfault, b")
    write(tmp_path / "known.yaml", "- {op: op, symptom: KeyError, reason: known}")
    done = optest_command(*RUN, "-x", "--waivers", "known.yaml", "--strict-waivers", "-n", workers)
    record = read("out.json")
    faults = [fate_of(result) for result in record["results"] if result["status"] in ("fail", "crash")]
    assert (done.status, len(faults), len(record["findings"]), len(record["results"])) == (1, 1, 1, 10)
    assert faults != ["raise"]
    assert "stale" not in done.text


def test_workers_stop_when_time_runs_out(tmp_path):
    write_backend(tmp_path, op="a, b, c, d")
    assert optest_command(*RUN, "--max-time", 0, "-n", 2).status == 0
    assert statuses() == {"pass": 2, "not_run": 6}


def test_a_waiver_whose_case_was_not_reached_is_not_stale(tmp_path):
    write_backend(tmp_path, op="a, wrong")
    write(tmp_path / "known.yaml", "- {op: op, reason: known}")
    done = optest_command(*IN_PROCESS, "--max-time", 0, "--waivers", "known.yaml", "--strict-waivers")
    assert (done.status, statuses()) == (0, {"pass": 1, "not_run": 3})


def test_partial_shards_merge_into_a_partial_run(tmp_path):
    write_backend(tmp_path, op="a, b")
    for shard in (1, 2):
        optest_command(
            *IN_PROCESS[:-3], "--max-time", 0, "--shard", f"{shard}/2", "--json", f"r/{shard}.json"
        )
    assert optest_command("report", "r", "--json", "out.json").status == 0
    assert (read("out.json")["complete"], read("out.json")["partial"]) == (False, True)
    assert optest_command("report", "r/1.json").status == 1


def test_a_check_that_two_workers_made_keeps_its_failure():
    unit = Unit("negative", "float32")
    failed, passed = (Result("planted", unit.op, "id", unit.dtype, "output", one) for one in ("fail", "pass"))
    deliveries = [
        (Task(unit, Reach.WHOLE, 1), [passed], "done"),
        (Task(unit, Reach.OPENING, 0), [failed], "done"),
    ]
    with run_of(backend_of("negative", np.negative), "negative") as run:
        racing = Session(run, new_record(run), run.units, None)
        racing._deliveries = lambda workers: (one for one in deliveries)
        racing.carry_out([], lambda unit, results: None)
    assert racing.record.results == [failed]


def test_a_failure_is_printed_while_the_run_goes_on(tmp_path):
    write_backend(tmp_path, op="wrong, gate")
    process = start(*RUN)
    assert process.stdout.readline() == "fail: fated output of op/one/float32/fate=wrong: values\n"
    process.terminate()
    finish(process, 130)


def test_durations_charge_the_kernel_and_the_reference_for_their_own_time(tmp_path, monkeypatch):
    write_backend(tmp_path, op1="a", op2="slow, b")
    clock = "from optest._base import accounts\n\ndef spend(seconds):\n    accounts._since -= seconds\n"
    write(tmp_path / "specs" / "same.py", f"{clock}\ndef same(x, fate):\n    spend(1000)\n    return x\n")
    kernel = (
        Path("fated.py")
        .read_text()
        .replace("    return x +", "    spend(9000 * (fate == 'slow'))\n    return x +")
    )
    write(tmp_path / "fated.py", clock + kernel)
    monkeypatch.setattr(accounts, "_spent", dict(accounts._spent))
    done = optest_command(*RUN, "--dtype", "float32", "--durations", 1)
    (slow,) = (result for result in read("out.json")["results"] if fate_of(result) == "slow")
    thousands = {account: round(seconds / 1000) for account, seconds in slow["seconds"].items()}
    assert (thousands["kernel"], thousands["reference"] > 0, thousands["harness"]) == (27, True, 0)
    listed = [line.split()[-1] for line in done.text.splitlines() if "  fated op" in line]
    assert listed == ["op2", slow["case"]]


def test_a_glob_selects_among_planned_ids_and_an_id_beside_it_need_not_be_planned():
    unplanned = "relu/any_shape/float16/lead=11x,n=13"
    with Run(Settings(cases=["soft*x/*/float32/*nan_last*", unplanned], in_process=True)) as run:
        chosen = [result.case for unit in run.units for result in run.planned(unit)]
    with Run(Settings(ops=["softmax"], dtypes=["float32"], in_process=True)) as run:
        due = {result.case for result in run.planned(*run.units) if "nan_last" in result.case}
    assert set(chosen) == {unplanned, *due}
    assert len(due) > 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--case", "relu/*/n=9999*"), "--case relu/*/n=9999* matches no planned id"),
        (("--case", "relu/*float16*", "--dtype", "float32"), "matches no planned id"),
        (("--op", "relu", "--max-time", "-1"), "--max-time takes a number of seconds, not -1"),
        (("--op", "relu", "--max-time", "nan"), "--max-time takes a number of seconds, not nan"),
        (("--op", "relu", "--durations", "-1"), "--durations takes how many"),
    ],
)
def test_mistakes_are_refused(words, cause):
    done = optest_command("run", "--in-process", "--effort", "quick", *words)
    assert (done.status, cause in done.text) == (2, True), done.text


def test_export_takes_globs_too():
    done = optest_command("export", "vectors", "--case", "relu/*/float32/*n=33")
    assert (done.status, done.text[:23]) == (0, "wrote 1 case to vectors")
    assert "matches no planned id" in optest_command("export", "none", "--case", "relu/*n=9999").text
