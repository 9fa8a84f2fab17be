"""The pytest plugin, through real runs of pytest."""

import json
import subprocess
import sys
from pathlib import Path
from textwrap import indent

import pytest
import yaml
from authoring import SPEC, write, write_spec
from fates import write_backend

MINE = ("--optest-backend=fated.py", "--optest-effort=quick")


def test_a_project_that_does_not_ask_gets_nothing_and_imports_nothing(pytester):
    write_backend(pytester.path, op="wrong")
    pytester.makepyfile("""
        import sys

        def test_imports():
            ours = {name for name in sys.modules if name.startswith(("optest", "numpy", "pydantic", "yaml"))}
            plugin = {"optest._pytest", "optest._pytest.plugin"}
            assert ours == {"optest", "optest._base", "optest._base.version", *plugin}
    """)
    pytester.runpytest_subprocess("-p", "no:hypothesispytest").assert_outcomes(passed=1)


def test_items_are_selected_stopped_at_and_remembered(pytester):
    write_backend(pytester.path, good="fine", wrong="fine, wrong", lacking="unsupported")
    options = (*MINE, "--optest-in-process", "specs")
    result = pytester.runpytest_subprocess(*options, "-rs")
    result.assert_outcomes(passed=2, failed=2, skipped=2)
    result.stdout.fnmatch_lines(
        ["*got 3, wanted 2*", "*rerun  optest run --backend fated.py *", "optest, fated: *4 pass*"]
    )
    result.stdout.fnmatch_lines(["SKIPPED*unsupported on fated: not yet"])
    pytester.runpytest_subprocess(*options, "--lf", "-x").assert_outcomes(failed=1)

    write(Path("known.yaml"), "- {op: wrong, reason: known}")
    result = pytester.runpytest_subprocess(*options, "--optest-waivers=known.yaml", "-k", "float64")
    result.assert_outcomes(passed=1, xfailed=1, skipped=1, deselected=3)


def test_workers_survive_a_crash_and_built_in_specs_join_when_no_path_is_named(pytester):
    write_backend(pytester.path, mine="segfault, fine")
    result = pytester.runpytest_subprocess(*MINE, "-n2", "-k", "float32 and (mine or softplus)")
    result.assert_outcomes(failed=1, skipped=1)
    result.stdout.fnmatch_lines(["*killed by SIGSEGV*", "optest, fated: *1 pass*"])


@pytest.mark.parametrize(
    "content",
    [
        SPEC.encode("utf-16"),
        SPEC.replace("\n", "\r\n").encode("utf-8-sig"),
        indent(SPEC, "  ").encode(),
        SPEC.replace("op:", '"op" :').encode(),
        json.dumps(yaml.safe_load(SPEC)).encode(),
    ],
    ids=["utf-16", "notepad", "indented", "quoted", "json"],
)
def test_a_spec_is_collected_however_it_was_saved(pytester, content):
    write_spec(pytester.path / "mine").write_bytes(content)
    write(Path("mine/settings.yaml"), "steps:\n  - op: deploy\nnote: |\n  op: none\n")
    result = pytester.runpytest_subprocess("--optest-backend=numpy", "--collect-only", "-q", "mine")
    assert (result.ret, "mine/scale.yaml::scale[float32]" in result.outlines) == (0, True)
    result.stdout.no_fnmatch_line("*settings.yaml*")


def test_a_spec_that_is_not_valid_yaml_is_not_passed_over(pytester):
    write_spec(pytester.path / "mine", SPEC + "dtypes: [float32\n")
    result = pytester.runpytest_subprocess("--optest-backend=numpy", "--collect-only", "mine")
    assert (result.ret, "scale.yaml:" in result.stdout.str()) == (2, True)


def test_mistakes_are_explained(pytester):
    result = pytester.runpytest_subprocess("--optest-backend=nunpy", "--optest-in-process")
    assert (result.ret, "did you mean 'numpy'?" in result.stderr.str()) == (4, True)
    write(Path("bad.yaml"), "op: relu\nextends: relu\ndtypes: [flaot32]\n")
    result = pytester.runpytest_subprocess("--optest-backend=numpy", "bad.yaml")
    assert (result.ret, "bad.yaml:3: dtypes: unknown dtype" in result.stdout.str()) == (2, True)


def test_a_plain_run_imports_no_library_that_it_does_not_need(tmp_path):
    options = ["--op", "relu", "--dtype", "f32", "--effort", "quick", "--json", tmp_path / "out.json"]
    command = [sys.executable, "-X", "importtime", "-m", "optest", "run", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert imported.isdisjoint(["scipy", "pytest", "jinja2", "rich.progress", "safetensors", "numba"])
