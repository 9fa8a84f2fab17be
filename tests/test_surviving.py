"""Real crashes, hangs and kills: each costs one case, and no finished result is lost."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from authoring import optest_command, write
from fates import (
    backend_processes,
    fate_of,
    finish,
    is_running,
    read,
    start,
    wait_until,
    write_backend,
)

import optest
from optest._backend.driver import Driver
from optest._base.result import CheckEnded, Outcome
from optest._engine.run import Run
from optest._engine.settings import Settings

RUN = ("run", "--backend", "fated.py", "--op", "op*", "--effort", "quick", "--json", "out.json")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_way_to_die_costs_exactly_its_case(tmp_path):
    due = {
        "segfault": ("crash", "killed by SIGSEGV"),
        "abort": ("crash", "killed by SIGABRT"),
        "exit": ("crash", "exit status 0"),
        "killed": ("crash", "SIGKILL (out of memory?)"),
        "sleep": ("timeout", "no answer within 1 s"),
        "gil": ("timeout", "no answer within 1 s"),
        "device": ("fail", "illegal memory access"),
        "raise": ("fail", "no such tile"),
    }
    write_backend(tmp_path, op=", ".join(f"{fate}, after_{fate}" for fate in due))
    done = optest_command(*RUN, "--dtype", "f32", "--timeout", 1)
    record = read("out.json")
    results = {fate_of(result): result for result in record["results"]}
    assert (done.status, record["complete"], len(record["results"])) == (1, True, 2 * len(due))
    for fate, (status, words) in due.items():
        result = results[fate]
        assert (result["status"], results[f"after_{fate}"]["status"]) == (status, "pass")
        assert words in result["message"]
        assert result["case"] in result["repro"]
    for fate in ("segfault", "abort", "sleep", "gil", "raise"):
        assert 'fated.py", line' in results[fate]["message"]
        assert "optest/_" not in results[fate]["message"]
    assert "8 pass, 2 fail, 4 crash, 2 timeout" in done.text
    assert not any(map(is_running, backend_processes(tmp_path)))


def test_the_time_limit_leaves_out_start_up_and_restarts(tmp_path, monkeypatch):
    monkeypatch.setenv("START_UP", "1.2")
    write_backend(tmp_path, op="fine, device, after")
    optest_command(*RUN, "--dtype", "f32", "--timeout", 1)
    assert [result["status"] for result in read("out.json")["results"]] == ["pass", "fail", "pass"]


@pytest.mark.parametrize("passes", [0, 1])
def test_an_op_is_given_up_after_20_crashes_with_no_pass(tmp_path, passes):
    class Crashing(Driver):
        calls = 0

        def run(self, call):
            self.calls += 1
            if self.calls <= passes:
                return super().run(call)
            raise CheckEnded(Outcome("crash", "SIGSEGV"))

    backend = write_backend(tmp_path, op="fine")
    entry = "  - {name: nN, inputs: {x: {shape: [N], value: 1}}, attrs: {fate: fine}}\n"
    entries = [entry.replace("N", str(length)) for length in range(10, 40)]
    with (tmp_path / "specs" / "op.yaml").open("a") as spec:
        spec.writelines(entries)
    crashing = Crashing(optest.load_backend(str(backend)))
    with Run(Settings(ops=("op",), effort="quick"), executors=[crashing]) as run:
        results = list(run.results(run.units[0]))
        assert [r.key for r in results] == [r.key for r in run.planned(run.units[0])]
    statuses = [result.status for result in results]
    shapes = {result.properties["elements"] for result in results if result.status == "crash"}
    if passes:
        assert statuses == ["pass", *["crash"] * (len(results) - 1)]
    else:
        assert (len(shapes), set(statuses[statuses.index("not_run") :])) == (20, {"not_run"})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a hung child with its parent")
@pytest.mark.parametrize(
    ("end", "workers"), [("kill -9", 0), ("Ctrl-C", 0), ("cancel", 0), ("kill -9", 2), ("Ctrl-C", 2)]
)
def test_a_stopped_run_keeps_its_results_leaves_no_process_and_resumes(tmp_path, end, workers):
    write_backend(tmp_path, op="fine, wrong, gate, last")
    process = start(*RUN, "-n", workers)
    wait_until(lambda: Path("hanging").exists() and Path("out.json").read_text().count('"status"') == 6)
    if end == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.send_signal(signal.SIGKILL if end == "kill -9" else signal.SIGTERM)
    text = finish(process, -signal.SIGKILL if end == "kill -9" else 130)
    assert end == "kill -9" or "add --resume" in text
    processes = backend_processes(tmp_path)
    wait_until(lambda: not any(map(is_running, [*processes, *processes.values()])))
    assert (read("out.json")["complete"], len(read("out.json")["results"])) == (False, 6)
    report = optest_command("report", "out.json")
    assert (report.status, "out.json is incomplete" in report.text) == (1, True)

    Path("open").touch()
    Path("calls").unlink()
    assert optest_command(*RUN, "--resume", "--in-process").status == 1
    resumed = read("out.json")
    calls = Path("calls").read_text().splitlines()
    experiments = next(at for at, call in enumerate(calls) if call.endswith("wrong"))
    assert set(calls[:experiments]) == {"float64 gate", "float64 last"}
    optest_command(*RUN, "--in-process")
    assert resumed == read("out.json") and resumed["complete"]


def test_resume_takes_a_torn_file_and_refuses_another_runs(tmp_path):
    write_backend(tmp_path, op="fine, last")
    assert optest_command(*RUN, "--in-process", "--resume").status == 0  # There is no file yet.
    whole = Path("out.json").read_text()
    Path("out.json").write_text(whole[:-40])
    assert optest_command(*RUN, "--in-process", "--resume").status == 0
    assert Path("out.json").read_text() == whole
    done = optest_command(*RUN, "--in-process", "--resume", "--seed", 1, "--dtype", "f32")
    assert (done.status, "seed 0, not 1; dtypes unset, not float32" in done.text) == (2, True)
    assert Path("out.json").read_text() == whole


def test_pdb_stops_in_the_kernel(tmp_path):
    write_backend(tmp_path, op="raise, wrong")
    command = [sys.executable, "-m", "optest", *RUN, "--dtype", "f32", "--pdb"]
    done = subprocess.run(command, input="p fate.upper()\nc\n" * 2, capture_output=True, text=True)
    assert (done.returncode, "'RAISE'" in done.stdout, "'WRONG'" in done.stdout) == (1, True, True), done


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--timeout 0", "positive number"),
        ("--shard 0/2", "I from 1 to N"),
        ("--shard 3/2", "I from 1 to N"),
        ("-n many", "a number of workers"),
        ("-n 2 --pdb", "cannot go with -n"),
        ("--resume", "needs --json"),
        ("--json .", "it is a folder"),
        ("--json precious.yaml --waivers precious.yaml", "already uses that file"),
        ("--json precious.yaml/under", "is not a folder"),
        ("--json precious.yaml --resume --op relu --in-process", "not a results file"),
        ("--json new.json --op rleu --in-process", "did you mean 'relu'?"),
        ("--backend nunpy --in-process", "did you mean 'numpy'?"),
        ("--dtype flaot32", "did you mean 'float32'?"),
        ("--op relu --dtype bool --in-process", "nothing to check"),
    ],
)
def test_bad_usage_is_explained_and_loses_nothing(words, message):
    precious = write(Path("precious.yaml"), "- {reason: mine}")
    done = optest_command("run", *words.split())
    assert (done.status, message in done.text) == (2, True), done.text
    assert precious.read_text() == "- {reason: mine}"
