"""Workers and shards give the results of one process."""

import os
import signal
import sys
from pathlib import Path

import pytest
from authoring import optest_command, write
from fates import backend_processes, finish, read, start, wait_until, write_backend

RUN = ("run", "--backend", "fated.py", "--op", "op*", "--effort", "quick")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_local_and_remote_workers_give_the_results_of_one_process(tmp_path):
    write_backend(tmp_path, op1="fine, wrong, raise", op2="unsupported, fine", op3="exit, fine")
    write(Path("known.yaml"), "- {op: op3, reason: it crashes}")
    run = (*RUN, "--waivers", "known.yaml", "--seed", 5)
    assert optest_command(*run, "--json", "one.json").status == 1
    statuses = {result["status"] for result in read("one.json")["results"]}
    assert statuses == {"pass", "fail", "unsupported", "waived"}
    finish(start(*run, "--json", "local.json", "-n", 2), 1)
    assert read("local.json") == read("one.json")

    # Each of these has its own copy of the backend, and sees neither the waivers nor the results file.
    machines = [tmp_path / "first", tmp_path / "second"]
    for folder in machines:
        write_backend(folder, op1="fine, wrong, raise", op2="unsupported, fine", op3="exit, fine")
    finish(start(*run, "--json", "remote.json", *(f"--tx=popen//chdir={folder}" for folder in machines)), 1)
    remote = Path("remote.json").read_text()  # A traceback names the file of the machine that ran it.
    assert remote.replace("/first/", "/").replace("/second/", "/") == Path("one.json").read_text()
    assert all((folder / "calls").exists() and not list(folder.rglob("*.json")) for folder in machines)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a hung child with its parent")
def test_a_worker_that_is_killed_is_replaced_and_no_result_is_lost_or_repeated(tmp_path):
    write_backend(tmp_path, op="fine, gate, last")
    process = start(*RUN, "-n", 2, "--json", "out.json")
    wait_until(lambda: Path("hanging").exists() and Path("out.json").read_text().count('"status"') == 4)
    Path("open").touch()
    os.kill(backend_processes(tmp_path)[int(Path("hanging").read_text())], signal.SIGKILL)
    finish(process, 0)
    optest_command(*RUN, "--in-process", "--json", "one.json")
    assert read("out.json") == read("one.json")


def test_shards_are_disjoint_balanced_and_merge_into_the_whole():
    run = ("run", "--op", "relu", "--op", "neg*", "--op", "abs", "--check", "output", "--effort", "quick")
    optest_command(*run, "--in-process", "--json", "whole.json")
    for index in (1, 2, 3):
        done = optest_command(*run, "--in-process", "--shard", f"{index}/3", "--json", f"parts/{index}.json")
        assert done.status == 0, done.text
    sizes = [len(read(f"parts/{index}.json")["results"]) for index in (1, 2, 3)]
    assert max(sizes) < 1.5 * min(sizes)
    assert optest_command("report", "parts", "--json", "merged.json").status == 0
    merged, whole = (sorted(read(name)["results"], key=repr) for name in ("merged.json", "whole.json"))
    assert (merged, read("merged.json")["complete"]) == (whole, True)

    done = optest_command("report", "parts/1.json", "parts/3.json", "--markdown", "summary.md")
    assert (done.status, "missing shard 2/3" in done.text) == (1, True)
    assert "missing shard 2/3" in Path("summary.md").read_text()
    Path("parts/again.json").write_bytes(Path("parts/1.json").read_bytes())
    assert "are both shard 1/3" in optest_command("report", "parts").text


def test_what_no_shard_can_settle_alone_is_settled_by_the_merge(tmp_path):
    write_backend(tmp_path, op1="fine", op2="unsupported")
    write(Path("known.yaml"), "- {op: op1, reason: long since fixed}")
    gates = ("--waivers", "known.yaml", "--strict-waivers", "--require", "op*", "--in-process")
    for index in range(1, 6):  # The last is empty.
        done = optest_command(*RUN, *gates, "--shard", f"{index}/5", "--json", f"parts/{index}.json")
        assert done.status == 0, done.text
    assert "shard 5/5 is empty" in done.text
    done = optest_command("report", "parts")
    assert done.status == 1
    assert "stale waiver, no longer fails: 2 pass" in done.text
    assert "required, but not checked on fated: op2" in done.text


def test_max_workers_caps_the_workers(tmp_path):
    backend = write_backend(tmp_path, op="fine")
    write(backend, backend.read_text().replace('"fated",', '"fated", max_workers=1,'))
    assert optest_command(*RUN, "-n", 8).status == 0
    assert len(backend_processes(tmp_path)) == 1


def test_a_worker_that_cannot_start_says_why(tmp_path):
    write_backend(tmp_path, op="fine")
    assert "cannot start: FileNotFoundError" in finish(start(*RUN, "--tx=popen//python=/no/python"), 2)
    write(Path("old/optest.py"), "__version__ = '0.0.1'")
    old = f"--tx=popen//python={sys.executable}//chdir=old"
    assert "it has optest 0.0.1, not" in finish(start(*RUN, old), 2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a hung child with its parent")
def test_a_unit_whose_workers_keep_dying_is_not_run_and_the_rest_are(tmp_path):
    write_backend(tmp_path, op1="orphan", op2="fine")
    text = finish(start(*RUN, "--dtype", "f32", "-n", 2, "--json", "out.json"), 2)
    assert "workers were lost: 1 of 2 pairs" in text
    statuses = {(result["op"], result["status"]) for result in read("out.json")["results"]}
    assert (statuses, read("out.json")["complete"]) == ({("op1", "not_run"), ("op2", "pass")}, False)
