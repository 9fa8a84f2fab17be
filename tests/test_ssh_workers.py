"""Workers behind a real sshd, which each test starts on 127.0.0.1 with keys of its own."""

import getpass
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from authoring import optest_command, write
from fates import backend_processes, finish, is_running, read, start, wait_until, write_backend

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
RUN = ("run", "--backend", "fated.py", "--op", "op*", "--effort", "quick")

pytestmark = pytest.mark.skipif(not (SSHD and shutil.which("ssh")), reason="needs ssh and sshd")


@pytest.fixture
def far(tmp_path, monkeypatch):
    """The --tx value for a worker in the folder `far`. The test itself works in `near`."""
    keys = tmp_path / "keys"
    for folder in keys, tmp_path / "near", tmp_path / "far":
        folder.mkdir()
    for name in "host", "user":
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as vacant:
        port = vacant.getsockname()[1]
    write(keys / "known", f"[127.0.0.1]:{port} {(keys / 'host.pub').read_text()}")
    server_settings = f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {keys}/host
        AuthorizedKeysFile {keys}/user.pub
        AuthenticationMethods publickey
        PidFile {keys}/pid
        StrictModes no
    """
    client_settings = f"""
        HostName 127.0.0.1
        Port {port}
        User {getpass.getuser()}
        IdentityFile {keys}/user
        IdentitiesOnly yes
        UserKnownHostsFile {keys}/known
        BatchMode yes
    """
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # As root, sshd does not start without it.
    monkeypatch.chdir(tmp_path / "near")
    client = write(keys / "client", client_settings)
    with subprocess.Popen([SSHD, "-D", "-e", "-f", write(keys / "server", server_settings)]) as server:
        try:
            wait_until((keys / "pid").exists)  # Written once it listens.
            yield f"ssh=far//ssh_config={client}//python={sys.executable}//chdir={tmp_path / 'far'}"
        finally:
            server.terminate()


def write_on_both_sides(**fates_by_op):
    for folder in Path(), Path("../far"):
        write_backend(folder, **fates_by_op)


def test_ssh_workers_give_the_results_of_one_process(far):
    write_on_both_sides(op1="fine, wrong", op2="unsupported, fine", op3="exit, fine")
    run = (*RUN, "--waivers", write(Path("known.yaml"), "- {op: op3, reason: it crashes}"))
    finish(start(*run, "--json", "remote.json", f"--tx=2*{far}"), 1)
    assert len(set(Path("../far/calls").read_text().splitlines())) == 8  # Four fates in two dtypes.

    assert optest_command(*run, "--json", "one.json").status == 1
    assert read("remote.json") == read("one.json")
    assert {r["status"] for r in read("one.json")["results"]} == {"pass", "fail", "unsupported", "waived"}


def test_an_interrupted_run_leaves_no_process_on_the_far_side(far):
    write_on_both_sides(op="fine, gil")
    process = start(*RUN, f"--tx={far}")
    wait_until(Path("../far/hanging").exists)
    os.killpg(process.pid, signal.SIGINT)
    finish(process, 130)
    processes = backend_processes(Path("../far"))
    wait_until(lambda: not any(map(is_running, [*processes, *processes.values()])))


def test_a_refused_login_is_no_verdict(far):
    write_backend(Path(), op="fine")
    Path("../keys/user.pub").unlink()
    assert "cannot start" in finish(start(*RUN, f"--tx={far}"), 2)
