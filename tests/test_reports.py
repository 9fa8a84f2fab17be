"""optest report and compare: merging, Markdown, JUnit, and a backend's words staying text in all of them."""

import os
import shutil
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from authoring import optest_command, write
from fates import read, write_backend
from markdown_it import MarkdownIt

from optest._base.result import Outcome, Result
from optest._results.findings import Cause, StoredFinding
from optest._results.record import Record, Shard
from optest._results.storage import read_record, write_record

SAMPLE = Path(__file__).parent / "formats" / "results-1.json"  # As 0.1.0 wrote it.
FULL = SAMPLE.with_name("results-1-full.json")
WITH_FINDINGS = SAMPLE.with_name("results-1-findings.json")
HOSTILE = "</script><img src=x onerror=alert(1)> | [a](b) **c** [red]d ]]> &lt; \x1b[2J\x00\udc80\n```\n# e"
PASS = Result("mine", "sum", "sum/rows/float32", "float32", "output", "pass", budget_used=0.1)
WRONG = replace(PASS, status="fail", symptom="values", tensor="x", budget_used=3.0)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, *results, **details):
    write_record(Path(name), Record(seed=0, effort="quick", complete=True, results=list(results), **details))
    return name


@pytest.mark.parametrize("sample", [SAMPLE, FULL, WITH_FINDINGS])
def test_format_1_opens_whole(sample):
    write_record(Path("again.json"), read_record(sample))
    assert read("again.json") == read(sample)
    commands = ("report", sample), ("waive", sample), ("compare", sample, sample)
    assert [optest_command(*command).status for command in commands] == [1, 0, not read(sample)["complete"]]


def test_markdown_and_junit_name_what_relaxed_a_check():
    path = save("r.json", replace(PASS, relaxed=["accumulate=float16", "normwise=True"]))
    assert optest_command("report", path, "--markdown", "r.md", "--junit", "r.xml").status == 0
    for name in ("r.md", "r.xml"):
        assert "relaxed by accumulate=float16, normwise=True" in Path(name).read_text()


def test_the_samples_have_every_key():
    partial = read(FULL.with_name("results-1-partial.json"))
    assert {*read(FULL), *read(WITH_FINDINGS), *partial} == {field.name for field in fields(Record)}
    (finding,) = read(WITH_FINDINGS)["findings"]
    assert ({*finding}, {*finding["cause"]}) == tuple(
        {f.name for f in fields(t)} for t in (StoredFinding, Cause)
    )
    results = read(SAMPLE)["results"] + read(FULL)["results"] + partial["results"]
    assert {key for result in results for key in result} == {f.name for f in fields(Result)}


def test_the_sample_of_a_partial_run_opens_as_one():
    done = optest_command("report", FULL.with_name("results-1-partial.json"))
    assert (done.status, "numpy: 1 pass, 1 not_run (a partial run)" in done.text) == (0, True)


def test_a_file_that_has_only_the_globs_of_require_is_held_to_them():
    failure = replace(PASS, dtype="float16", status="unsupported")
    for glob, status in ("sum/*32", 0), ("mean/float32", 0), ("sum/*", 1):
        assert optest_command("report", save("old.json", PASS, failure, require=[glob])).status == status


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a results file"),
        ("[1]", "not a results file"),
        ('{"format": 2, "results": []}', "needs a later optest"),
        ('{"format": 1, "seed": 0, "effort": "quick", "results": [{"op": "sum"}]}', "results.0.backend"),
    ],
)
def test_a_file_that_holds_no_results_is_refused(text, message):
    done = optest_command("report", write(Path("other.json"), text))
    assert (done.status, message in done.text) == (2, True), done.text


def test_a_file_with_no_results_is_not_green():
    assert optest_command("report", save("none.json")).status == 2


def test_runs_stand_side_by_side_under_their_labels_or_file_names():
    failure = replace(PASS, status="fail")
    files = [save("a.json", PASS, label="x86"), save("b.json", failure, label="arm")]
    done = optest_command(
        "report", *files, save("c.json", PASS), save("d.json", failure), "--markdown", "s.md"
    )
    titles = ["mine @ x86: 1 pass", "mine @ arm: 1 fail", "mine @ c: 1 pass", "mine @ d: 1 fail"]
    assert (done.status, done.text.splitlines()) == (1, titles)
    assert "| mine @ arm | 1 | 0 |" in Path("s.md").read_text()
    assert optest_command("report", *files, "--json", "one.json").status == 2
    assert optest_command("report", *files, "--html", "a.json").status == 2
    assert read("a.json")["label"] == "x86"


def test_junit_counts_add_up_and_only_a_pass_is_green():
    assert optest_command("report", SAMPLE, "--junit", "junit.xml").status == 1
    root = ElementTree.parse("junit.xml").getroot()
    tests = root.findall("testsuite/testcase")
    assert len({(test.get("classname"), test.get("name")) for test in tests}) == len(tests)
    for element in (root, *root):
        totals = [int(element.get(name)) for name in ("tests", "failures", "errors")]
        assert totals == [len(element.findall(f".//{tag}")) for tag in ("testcase", "failure", "error")]
    outcomes = {test.get("name"): test[0].tag for test in tests}
    assert outcomes == {
        "exp float32 output": "failure",
        "exp float32 grad": "skipped",
        "glu float32 output": "failure",
        "relu float32 output": "system-out",
        "softmax float32 output": "skipped",
    }
    assert "optest run --backend" in root.find(".//failure").text


def test_a_backends_words_stay_text(tmp_path):
    folder = tmp_path / "it's $(touch ran); a folder"
    backend = write_backend(folder, op="fine, raise")
    code = backend.read_text().replace('"fated"', repr(HOSTILE))
    write(backend, code.replace('KeyError("no such tile")', f"ValueError({HOSTILE!r})"))
    options = ("--op", "op", "--effort", "quick", "--dtype", "f32", "--label", HOSTILE, "--in-process")
    texts = [
        optest_command("run", "--backend", backend, *options, "--json", "out.json", "--junit", "j.xml").text
    ]
    texts += [
        optest_command(*words).text
        for words in [
            ("report", "out.json"),
            ("report", "out.json", "--markdown", "summary.md"),
            ("compare", save("old.json", PASS), "out.json"),
        ]
    ]
    for text in texts:
        assert "[red]d ]]> &lt; \\x1b[2J\\x00" in text and "\x1b" not in text
    assert "]]> &lt; \\x1b" in ElementTree.parse("j.xml").find(".//failure").get("message")

    html = MarkdownIt("commonmark").enable("table").render(Path("summary.md").read_text())
    tags = {element.tag for element in ElementTree.fromstring(f"<body>{html}</body>").iter()}
    ours = {"h2", "h3", "p", "strong", "pre", "code", "details", "summary"}
    assert tags == {"body", "table", "thead", "tbody", "tr", "th", "td", *ours}
    assert html.count("<strong>") == html.count("<pre>") == 1

    assert optest_command("waive", "out.json", "--reason", "known", "--output", "known.yaml").status == 0
    assert optest_command("run", "--backend", backend, *options, "--waivers", "known.yaml").status == 0

    repro = next(result["repro"] for result in read("out.json")["results"] if result["status"] == "fail")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(repro, shell=True, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert (done.returncode, "1 fail" in done.stdout, Path("ran").exists()) == (1, True, False)


def waived(status):
    return replace(PASS, status="waived", reason="known", waived_status=status)


@pytest.mark.parametrize(
    ("old", "new", "heading", "status"),
    [
        (PASS, replace(PASS, status="crash"), "New failures: 1", 1),
        (None, replace(PASS, status="fail"), "New failures: 1", 1),
        (waived("fail"), replace(PASS, status="fail"), "New failures: 1", 1),
        (WRONG, replace(PASS, status="crash"), "Worse failures: 1", 1),
        (waived("fail"), waived("timeout"), "Worse failures: 1", 1),
        (WRONG, replace(WRONG, symptom="KeyError"), "Worse failures: 1", 1),
        (WRONG, replace(WRONG, budget_used=None), "Worse failures: 1", 1),
        (WRONG, replace(WRONG, also=[Outcome("fail", "values", tensor="y")]), "Worse failures: 1", 1),
        (WRONG, replace(WRONG, budget_used=6.0), "No regression.", 0),
        (replace(PASS, status="crash"), WRONG, "No regression.", 0),
        (PASS, waived("fail"), "Passes that now fail and are waived: 1", 0),
        (PASS, replace(PASS, status="unsupported"), "Lost coverage: 1", 1),
        (PASS, None, "Lost coverage: 1", 1),
        (PASS, waived(None), "Lost coverage: 1", 1),
        (replace(PASS, status="fail"), replace(PASS, status="not_run"), "Lost coverage: 1", 1),
        (PASS, replace(PASS, budget_used=0.4), "Worse accuracy: 1", 1),
        (PASS, replace(PASS, budget_used=0.19), "No regression.", 0),
        (replace(PASS, status="fail"), replace(PASS, status="fail"), "No regression.", 0),
        (replace(PASS, status="fail"), waived("fail"), "Newly waived: 1", 0),
        (replace(PASS, status="timeout"), PASS, "Fixes: 1", 0),
        (waived("fail"), PASS, "Fixes: 1", 0),
        (replace(PASS, status="unsupported"), PASS, "New coverage: 1", 0),
    ],
)
def test_compare(old, new, heading, status):
    steady = replace(PASS, op="mean", case="mean/rows/float32")
    files = [
        save(f"{day}.json", steady, *filter(None, [own]), label=day) for day, own in [("1", old), ("2", new)]
    ]
    done = optest_command("compare", *files)
    assert (done.text.splitlines()[0], done.status) == (heading, status)


@pytest.mark.parametrize(
    ("old", "new", "details", "status", "last_line"),
    [
        ("unsupported", "unsupported", {}, 2, "No verdict"),
        ("error", "error", {}, 2, "No verdict"),
        ("pass", "pass", {"required": ["mean"]}, 1, "Regression."),
        ("pass", "pass", {"shard": Shard(1, 2)}, 1, "The later run is incomplete"),
        ("pass", "waived", {}, 0, "No regression. Checks that passed and are now waived failures: 1."),
        ("fail", "fail", {}, 0, "Checks that still fail: 1."),
    ],
)
def test_compare_ends_with_all_that_it_cannot_vouch_for(old, new, details, status, last_line):
    before, after = (waived("fail") if own == "waived" else replace(PASS, status=own) for own in (old, new))
    done = optest_command("compare", save("old.json", before), save("new.json", after, **details))
    assert (done.status, done.text.splitlines()[-1].startswith(last_line)) == (status, True), done.text


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint on PATH")
def test_the_workflow_in_the_docs_is_valid():
    page = (Path(__file__).parents[1] / "docs" / "ci.md").read_text(encoding="utf-8")
    workflow = page.partition('title=".github/workflows/conformance.yml"\n')[2].partition("```")[0]
    for text, status in (workflow, 0), (workflow.replace("matrix.shard", "matrix.shred"), 1):
        done = subprocess.run(["actionlint", "-"], input=text, capture_output=True, text=True)
        assert done.returncode == status, done.stdout
