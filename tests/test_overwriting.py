"""A command overwrites only what the same command would write, and writes UTF-8 whatever the locale."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from authoring import optest_command, write

CASE = "abs/any_shape/float32/lead=2x,n=3"
KERNEL = "import optest\nbackend = optest.Backend('café 核')\nbackend.op('abs')(lambda x: x.copy())\n"
COMMANDS = {
    "results": f"run --case {CASE} --in-process --json",
    "junit": f"run --case {CASE} --in-process --junit",
    "merged": "report run.json --json",
    "page": "report run.json --html",
    "summary": "report run.json --markdown",
    "script": f"repro {CASE} -o",
    "audit": "audit --op abs --dtype f32 --effort quick --json",
}
OTHERS = {
    "notes.md": "## My notes\n",
    "package.json": '{"format": 1, "name": "mine"}',
    "pytest.xml": '<?xml version="1.0"?><testsuites name="pytest tests"/>',
    "index.html": "<!doctype html><title>Mine</title>",
    "k.py": KERNEL,
}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert optest_command(*COMMANDS["results"].split(), "run.json").status == 0


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_each_command_writes_over_its_own_kind_of_file_and_no_other():
    for name, text in OTHERS.items():
        write(Path(name), text)
    for kind, command in COMMANDS.items():
        Path(kind).touch()  # As mktemp leaves one.
        assert [optest_command(*command.split(), kind).status for _ in range(2)] == [0, 0]
    before = contents()
    commands = COMMANDS | {"bench": "bench --op glu --json", "results of verify": "verify v --json"}
    for kind, command in commands.items():
        for name in [*OTHERS, *COMMANDS]:
            if not (kind.startswith(name) or (kind.startswith("results") and name == "merged")):
                done = optest_command(*command.split(), name)
                assert (done.status, f"will not write over {name}" in done.text) == (2, True), (kind, name)
    assert contents() == before


def test_no_input_is_written_over():
    write(Path("k.py"), KERNEL)
    optest_command(*COMMANDS["results"].split(), "second.json")
    os.symlink("k.py", "link.py")
    before = contents()
    for command in [
        "report --json run.json second.json",
        "report run.json --json run.json",
        "report . --json run.json",
        f"repro {CASE} --backend k.py -o k.py",
        f"repro {CASE} --backend k.py:backend -o link.py",
        "waive run.json --output k.py",
    ]:
        assert optest_command(*command.split()).status == 2, command
    assert contents() == before


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, {"PYTHONIOENCODING": "cp1252"}]
)
def test_a_terminal_without_our_letters_ends_no_run_and_files_stay_utf_8(locale):
    def run(command):
        words = [sys.executable, "-m", "optest", *command.split()]
        done = subprocess.run(words, env=os.environ | locale, capture_output=True)
        assert b"Traceback" not in done.stderr, done.stderr
        return done

    write(Path("k.py"), KERNEL)
    done = run(f"run --backend k.py --case {CASE} --json out.json --junit out.xml")
    assert (done.returncode, b"rerun  optest run" in done.stdout) == (1, True)
    assert run("report out.json --markdown out.md --html out.html").returncode == 1
    assert all("café 核" in Path(name).read_text("utf-8") for name in ("out.xml", "out.md"))
    Path("known.yaml").write_bytes(run("waive out.json --reason known").stdout)
    assert run(f"run --backend k.py --case {CASE} --waivers known.yaml").returncode == 0
    for command, status in (f"show {CASE}", 0), ("compare run.json out.json", 1), ("list --backend k.py", 0):
        assert run(command).returncode == status
