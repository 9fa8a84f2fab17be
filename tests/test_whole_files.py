"""A file says all that its run said, and every reader gives the run's verdict."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from authoring import SPEC, optest_command, write, write_spec
from fates import finish, read, start, wait_until, write_backend
from test_vectors import answer, export

from optest._base.fingerprints import fingerprint

KERNELS = """\
import os, numpy as np, optest
from gain import GAIN

backend = optest.Backend("k", dtypes=["float32", "float64"])
backend.environment = lambda: {"driver": os.environ.get("DRIVER", "1")}

@backend.op("abs")
def kernel(x):
    import late
    return np.abs(x) * x.dtype.type(GAIN * late.GAIN * 1)
"""
RUN = ("run", "--backend", "k.py", "--op", "abs", "--effort", "quick")
FILES = ("--json", "out.json", "--junit", "out.xml")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # Before the folders of earlier tests, which a child would inherit.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # An edit within the second keeps the size.
    for name, text in ("k.py", KERNELS), ("gain.py", "GAIN = 1"), ("late.py", "GAIN = 1"):
        write(Path(name), text)


def is_red(junit):
    root = ElementTree.parse(junit).getroot()
    return int(root.get("failures")) + int(root.get("errors")) > 0


@pytest.mark.parametrize(
    ("file", "text", "options", "cause"),
    [
        ("gain.py", "import no_such_driver", (), "no_such_driver"),
        ("gain.py", "import os; os.abort()", (), "SIGABRT"),
        ("known.yaml", "- op: abs", ("--waivers", "known.yaml"), "reason"),
        ("mine.yaml", "op: [", ("--specs", "mine.yaml"), "not valid YAML"),
        ("unused", "", ("--dtype", "flaot32"), "flaot32"),
    ],
)
def test_a_run_that_cannot_start_says_so_in_its_files_and_loses_nothing(file, text, options, cause):
    assert optest_command(*RUN, *FILES).status == 0
    last_night = Path("out.json").read_bytes()
    write(Path(file), text)
    for _ in range(2):
        assert optest_command(*RUN, *FILES, *options).status == 2
    report = optest_command("report", ".", "--markdown", "summary.md")
    assert (report.status, cause in report.text, read("out.json")["results"]) == (2, True, [])
    assert is_red("out.xml") and "Needs attention" in Path("summary.md").read_text()
    assert Path("out.json.optest-kept").read_bytes() == last_night
    write(Path("gain.py"), "GAIN = 1")
    assert (optest_command(*RUN, *FILES, "--resume").status, is_red("out.xml")) == (0, False)
    assert (optest_command(*RUN, *FILES).status, Path("out.json.optest-kept").exists()) == (0, False)


def test_a_run_that_is_killed_as_it_starts_leaves_nothing_green():
    assert optest_command(*RUN, *FILES).status == 0
    write(Path("gain.py"), "import pathlib, time; pathlib.Path('loading').touch(); time.sleep(60)")
    process = start(*RUN, *FILES)
    wait_until(Path("loading").exists)
    process.kill()
    process.communicate()
    assert (optest_command("report", "out.json").status, is_red("out.xml")) == (2, True)


def test_a_resumed_run_that_cannot_start_keeps_its_results_but_is_not_green():
    assert optest_command(*RUN, *FILES).status == 0
    finished = read("out.json")["results"]
    write(Path("gain.py"), "import no_such_driver")
    assert optest_command(*RUN, *FILES, "--resume").status == 2
    assert (optest_command("report", "out.json").status, read("out.json")["results"]) == (2, finished)


def test_a_report_that_cannot_be_made_leaves_no_earlier_one():
    views = ("--junit", "out.xml", "--markdown", "summary.md", "--html", "page.html", "--json", "all.json")
    optest_command(*RUN, "--json", "night/1.json")
    assert optest_command("report", "night", *views).status == 0
    Path("night/1.json").unlink()
    assert optest_command("report", "night", *views).status == 2
    assert is_red("out.xml") and optest_command("report", "all.json").status == 2
    assert all("holds no results file" in Path(name).read_text() for name in ("summary.md", "page.html"))


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (("--op", "op2"), 2, "nothing was checked for --op op2"),
        (("--op", "op*", "--require", "op2"), 1, "required, but not checked on fated: op2"),
        (("--waivers", "known.yaml", "--strict-waivers"), 1, "stale waiver"),
    ],
)
def test_merged_files_keep_what_was_wrong_with_their_runs(tmp_path, shards, options, status, words):
    write_backend(tmp_path, op1="fine", op2="unsupported")
    write(Path("known.yaml"), "- {op: op1, reason: long since fixed}")
    run = ("run", "--backend", "fated.py", "--op", "op1", "--effort", "quick", "--in-process", *options)
    for index in range(1, shards + 1):
        part = ("--shard", f"{index}/{shards}") if shards > 1 else ()
        optest_command(*run, *part, "--json", f"parts/{index}.json")
    optest_command(*RUN, "--json", "other.json")
    for inputs, output in [
        (["parts"], "one.json"),
        (["parts", "other.json"], "two.json"),
        (["one.json"], "three.json"),
        (["two.json"], "four.json"),
    ]:
        done = optest_command("report", *inputs, "--json", output, "--junit", "out.xml")
        assert (done.status, done.text.count(words), is_red("out.xml")) == (status, 1, True), done.text


def test_verify_and_its_file_exit_as_a_run_does(tmp_path):
    for case in export(tmp_path / "v", "--op", "abs", "--op", "less", "--dtype", "f32", "--max-elements", 30):
        answer(tmp_path / "v", case)
    for options, status in [
        (("v",), 0),
        (("v", "--op", "abs", "--op", "less", "--check", "grad"), 2),
        (("v",), 0),
        (("no_such_export",), 2),
    ]:
        assert optest_command("verify", *options, *FILES).status == status
        assert (optest_command("report", "out.json").status, is_red("out.xml")) == (status, bool(status))
    for file in Path("v").glob("*/outputs.safetensors"):
        file.unlink()
    assert optest_command("verify", "v", *FILES).status == optest_command("report", "out.json").status == 2


@pytest.mark.parametrize("change", ["environment", "code"])
def test_shards_of_different_backends_are_not_one_run(monkeypatch, change):
    finish(start(*RUN, "--shard", "1/2", "--json", "parts/1.json"), 0)
    if change == "code":
        write(Path("gain.py"), "GAIN = 1.0")
    else:
        monkeypatch.setenv("DRIVER", "2")
    finish(start(*RUN, "--shard", "2/2", "--json", "parts/2.json"), 0)
    words = "k has other code" if change == "code" else "k has driver 1 and 2"
    for inputs in ("parts", "--json", "merged.json"), ("merged.json",):
        done = optest_command("report", *inputs)
        assert (done.status, words in done.text) == (1, True)


@pytest.mark.parametrize(("file", "old"), [("k.py", "* 1)"), ("gain.py", "= 1"), ("late.py", "= 1")])
def test_resume_starts_over_once_a_kernels_file_has_changed(file, old):
    finish(start(*RUN, *FILES), 0)
    write(Path("unrelated.py"), "")
    assert "starts over" not in finish(start(*RUN, *FILES, "--resume"), 0)
    write(Path(file), Path(file).read_text().replace(old, old.replace("1", "2")))
    assert "k starts over" in finish(start(*RUN, *FILES, "--resume"), 1)


def test_a_backends_files_take_in_its_package_and_what_it_mentions_and_no_more():
    files = ["pack/__init__.py", "pack/inner/__init__.py", "pack/inner/any.cu", "libfast.so", "tile-2.cuh"]
    others = ["unmentioned.py", "fast.log"]
    for name in files + others:
        write(Path(name), "")
    backend = write(Path("mine.py"), "import pack; CDLL('./libfast.so'); compile('tile-2.cuh')")
    for name in files + others:
        before = fingerprint([backend])
        write(Path(name), f"# {len(name)}{name[-1]}")
        assert (fingerprint([backend]) != before) == (name in files), name


def test_resume_starts_over_for_another_environment_or_reference(tmp_path, monkeypatch):
    write_spec(tmp_path / "specs", SPEC)
    write(Path("k.py"), KERNELS + "backend.op('scale')(lambda x, alpha: x * x.dtype.type(alpha))")
    run = ("run", "--backend", "k.py", "--specs", "specs", "--op", "scale", *FILES, "--resume")
    finish(start(*run), 0)
    monkeypatch.setenv("DRIVER", "2")
    assert "k starts over" in finish(start(*run), 0)
    write_spec(tmp_path / "specs", SPEC, returns="-alpha * x")
    finish(start(*run), 1)
