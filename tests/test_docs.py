"""The manual's examples, run as a reader would run them: in order, in an empty folder outside the checkout.

A page opts in with the line in OPT_IN. Then a block with title="name" is written to that file, any other
Python block is run, and so is each `$` line of a console block. The lines under it must appear in its output,
in order. Examples that are marked as needing PyTorch are run by frameworks/test_pages.py.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
OPT_IN = "<!-- examples are tested -->"
NEEDS_TORCH = re.compile(r"<!-- needs torch -->.*?<!-- end -->", re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        command,
        shell=isinstance(command, str),
        cwd=folder,
        env=os.environ | {"PATH": path, "COLUMNS": "120"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def check_session(session, folder):
    for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, *shown = step.splitlines()
        status = re.search(r"# exits (\d+)$", command)
        done = run(command, folder)
        assert done.returncode == (int(status[1]) if status else 0), f"$ {command}\n{done.stdout}"
        lines = iter(line.strip() for line in done.stdout.splitlines())
        for wanted in filter(None, map(str.strip, shown)):
            pattern = ".*".join(map(re.escape, wanted.split("...")))
            assert any(re.search(pattern, line) for line in lines), f"no {wanted!r} in:\n{done.stdout}"


def check_page(text, folder):
    for language, title, body in BLOCK.findall(text):
        if title:
            (folder / title).parent.mkdir(parents=True, exist_ok=True)
            (folder / title).write_text(body, encoding="utf-8")
        elif language == "python":
            done = run([sys.executable, "-c", body], folder)
            assert done.returncode == 0, f"{body}\n{done.stdout}"
        elif language == "console":
            check_session(body, folder)


@pytest.mark.parametrize("page", [p for p in PAGES if OPT_IN in text_of(p)], ids=lambda page: page.name)
def test_examples(page, tmp_path):
    check_page(NEEDS_TORCH.sub("", text_of(page)), tmp_path)


@pytest.mark.parametrize(
    "block",
    [
        "```console\n$ echo one\ntwo\n```",
        "```console\n$ echo one; echo two\ntwo\none\n```",
        "```console\n$ false\n```",
        "```console\n$ true  # exits 1\n```",
        "```python\nraise SystemExit(3)\n```",
    ],
)
def test_a_wrong_example_is_caught(block, tmp_path):
    with pytest.raises(AssertionError):
        check_page(block, tmp_path)
