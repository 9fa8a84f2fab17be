"""Every door gives the same verdict on the same kernels."""

import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from authoring import optest_command, write
from fates import write_backend
from planting import backend_of

import optest

# It starts, crashes in its second case, and does not start again.
FRAGILE = """
def setup(self=None):
    if (HERE / "calls").exists():
        raise RuntimeError("the device is gone")

backend.setup = setup
"""
XFAIL = "- {op: op, reason: known}"
SKIP = "- {op: op, properties: {fate: wrong}, mode: skip, reason: known}"


@pytest.mark.parametrize(
    ("fates", "waivers", "extra", "status", "headline", "junit", "outcome"),
    [
        ("fine, unsupported", "", "", 0, "No failures, 1 passing", "system-out", "passed"),
        ("fine, wrong", "", "", 1, "1 failing, 1 passing", "failure", "failed"),
        ("wrong", XFAIL, "", 0, "No failures, 0 passing, 1 waived", "skipped", "xfailed"),
        ("fine, wrong", SKIP, "", 0, "No failures, 1 passing, 1 waived", "skipped", "skipped"),
        ("fine, exit, last", XFAIL, FRAGILE, 1, "Needs attention, 1 passing, 1 waived", "failure", "failed"),
    ],
    ids=["passes", "fails", "all waived", "one skipped", "one not run"],
)
def test_runs_reports_and_pytest_agree(pytester, fates, waivers, extra, status, headline, junit, outcome):
    backend = write_backend(pytester.path, op=fates)
    write(backend, backend.read_text() + extra)
    write(Path("known.yaml"), waivers)
    run = ("run", "--backend", "fated.py", "--waivers", "known.yaml", "--op", "op", "--dtype", "f32")
    done = optest_command(*run, "--effort", "quick", "--json", "out.json", "--junit", "run.xml")
    assert done.status == status, done.text

    views = ("--html", "page.html", "--markdown", "summary.md", "--junit", "report.xml")
    assert optest_command("report", "out.json", *views).status == status
    assert Path("summary.md").read_text().startswith(f"## optest: {headline}\n")
    assert f'"{headline}"' in Path("page.html").read_text()
    for name in "run.xml", "report.xml":
        assert ElementTree.parse(name).find(".//testcase")[0].tag == junit

    Path("calls").unlink()
    options = ("--optest-backend=fated.py", "--optest-waivers=known.yaml", "--optest-effort=quick")
    result = pytester.runpytest_subprocess(*options, "specs", "-k", "float32")
    result.assert_outcomes(**{outcome: 1})
    assert result.ret == status


def test_an_output_that_zeros_would_match_passes_no_assertion():
    backend = backend_of("sum", lambda x, **attrs: x.dtype.type(0))
    x = np.float32([1e8, 1, -1e8])
    with pytest.raises(AssertionError, match="was not checked"):
        optest.check(backend, "sum", x)
    test = optest.OpTest()
    test.op_type, test.inputs, test.backend = "sum", {"X": x}, backend
    with pytest.raises(unittest.SkipTest, match="was not checked"):
        test.check_output()
