"""Calls travel to a backend's process in batches. No verdict may depend on how they are cut."""

import socket
from contextlib import closing
from pathlib import Path
from threading import Thread

import ml_dtypes
import numpy as np
import pytest
from authoring import optest_command, write
from fates import finish, read, start, write_backend

from optest._backend.channel import Channel
from optest._backend.messages import Call, Signature
from optest._backend.supervisor import Supervisor
from optest._base.result import CheckEnded
from optest._engine import evaluation


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def supervisor(tmp_path):
    with closing(Supervisor(str(write_backend(tmp_path, op="fine")), timeout=1)) as supervisor:
        yield supervisor


def submit(supervisor, *fates):
    """The call at position n sends, and should get back, the number n."""
    signature = Signature("op", ("out",), (), (), {})
    calls = [Call(signature, {"x": np.array(float(n))}, {"fate": fate}) for n, fate in enumerate(fates)]
    return [supervisor.submit(call) for call in calls]


def outcome(fetch):
    try:
        reply = fetch()
        return reply.flaws[0].symptom if reply.flaws else reply.outputs["out"]
    except CheckEnded as ended:
        return ended.outcome.symptom


def fates_run():
    return Path("calls").read_text().split()[1::2]


@pytest.mark.parametrize("order", [range(8), range(7, -1, -1)])
def test_each_call_of_a_batch_runs_once_and_gets_its_own_answer(supervisor, order):
    fates = ["a", "raise", "b", "segfault", "c", "device", "sleep", "d"]
    fetches = submit(supervisor, *fates)
    found = {position: outcome(fetches[position]) for position in order}
    assert found == dict(enumerate([0, "KeyError", 2, "SIGSEGV", 4, "device error", "timeout", 7]))
    assert sorted(fates_run()) == sorted(fates)


@pytest.mark.parametrize("fate", ["segfault", "device", "sleep"])
def test_a_death_in_a_call_that_nobody_fetches_is_not_blamed_on_the_next(supervisor, fate):
    first, _, last = submit(supervisor, "a", fate, "b")
    assert (outcome(first), outcome(last)) == (0, 2)


def test_after_a_death_only_the_calls_that_are_fetched_run(supervisor):
    first, *_ = submit(supervisor, "segfault", "sleep", "sleep")
    assert outcome(first) == "SIGSEGV"
    assert outcome(*submit(supervisor, "fine")) == 0
    assert fates_run() == ["segfault", "fine"]


def test_the_time_limit_is_for_each_call(tmp_path):
    path = write_backend(tmp_path, op="fine")
    write(path, path.read_text().replace("    return x +", "    time.sleep(0.25)\n    return x +"))
    with closing(Supervisor(str(path), timeout=2)) as supervisor:
        assert list(map(outcome, submit(supervisor, *["fine"] * 10))) == list(range(10))


def test_results_are_the_same_for_batches_of_any_size(monkeypatch):
    def results(seconds, *options):
        monkeypatch.setattr(evaluation, "_BATCH_SECONDS", seconds)
        selection = ("--op", "layer_norm", "--op", "dropout", "--dtype", "bf16", "--effort", "quick")
        assert optest_command("run", *selection, "--json", "out.json", *options).status == 0
        return read("out.json")["results"]

    alone = results(-1, "--in-process")
    assert {result["check"] for result in alone if result["status"] == "pass"} == {"output", "grad", "error"}
    assert results(-1) == alone == results(np.inf)


def test_the_channel_carries_large_arrays_of_any_order_back_to_back():
    data = np.arange(3e6).reshape(1000, -1)
    arrays = [data, data.T, data[::2, ::3], data.astype(ml_dtypes.bfloat16), data[:0], data[0, :1]]
    left, right = map(Channel, socket.socketpair())
    with closing(left), closing(right):
        Thread(target=lambda: list(map(left.send, arrays)), daemon=True).start()
        for array in arrays:
            np.testing.assert_array_equal(right.receive(), array, strict=True)


def test_a_backend_that_is_still_starting_ends_quietly_when_another_cannot(tmp_path, monkeypatch):
    monkeypatch.setenv("START_UP", "1")
    write_backend(tmp_path, op="fine")
    assert "nunpy" in finish(start("run", "--backend", "nunpy", "--backend", "fated.py"), 2)
