"""Each row of docs/defects.md, confirmed with the library alone."""

import multiprocessing
import re
import signal
from functools import cache
from math import inf, nan
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "defects.md").read_text(encoding="utf-8")
MODULES = {"PyTorch": "torch", "Paddle": "paddle", "JAX": "jax", "ONNX Runtime": "onnxruntime"}
SECTIONS = {
    library: (version, body)
    for library, version, body in re.findall(r"^## ([^\n]+) ([\d.]+)$(.*?)(?=^## |\Z)", PAGE, re.M | re.S)
}
KINDS = ["Wrong on ordinary input", "Edge cases", "Conventions", "Limits of accuracy"]
CPU_INFO = Path("/proc/cpuinfo")
PROCESSOR = set(CPU_INFO.read_text().split()) if CPU_INFO.exists() else set()
NEEDS = {"†": {"AuthenticAMD", "avx2"}, "‡": {"AuthenticAMD", "avx512_bf16"}}
ROW = re.compile(r"^\| (.+?) \| `([^`]+)` \| `([^`]+)` \| `([^`]+)` \|$", re.M)
ROWS = [
    pytest.param(library, what, call, got, right, id=f"{MODULES[library]}: {call}")
    for library, (_, body) in SECTIONS.items()
    for what, call, got, right in ROW.findall(body)
]


@cache
def preamble(library):
    names = {}
    exec(re.search(r"```python\n(.*?)```", SECTIONS[library][1], re.S)[1], names)
    return names


def outcome(library, call):
    """The call's value as a flat list, or the name of its exception."""
    try:
        value = eval(call, preamble(library))
    except Exception as error:
        return type(error).__name__
    return np.ravel(np.array(value.tolist() if hasattr(value, "tolist") else value, object)).tolist()


def ending_signal(library, call):
    child = multiprocessing.get_context("spawn").Process(target=outcome, args=(library, call))
    child.start()
    child.join()
    return signal.Signals(-child.exitcode).name if child.exitcode else None


def reads_as(value, text):
    """Whether a value is what the page prints, to the digits printed."""
    if not isinstance(value, list) or (text[0].isupper() and text not in ("True", "False")):
        return value == text
    words = re.findall(r"[^\[\], ]+", text)
    return len(words) == len(value) and all(map(rounds_to, value, words))


def rounds_to(number, word):
    printed = eval(word, {"inf": inf, "nan": nan})
    if not isinstance(printed, float):
        return number == printed
    digits = len(re.sub(r"e.*|\D", "", word).lstrip("0")) or 1
    return f"{number:.{digits - 1}e}" == f"{printed:.{digits - 1}e}"


def causes(text, kind):
    tables = re.findall(rf"^### {kind}$(.*?)(?=^##|\Z)", text, re.M | re.S)
    return sum(not what.startswith("Also") for table in tables for what, *_ in ROW.findall(table))


def test_every_row_is_read_and_the_page_counts_their_causes():
    rows = [line for line in PAGE.splitlines() if line.startswith("| ") and line.endswith("` |")]
    assert len(rows) == len(ROWS)
    assert set(re.findall(r"^### (.+)", PAGE, re.M)) == set(KINDS)
    for name, text in [("all", PAGE), *((rf"\[{name} .*\)", body) for name, (_, body) in SECTIONS.items())]:
        counts = re.search(rf"^\| {name} \| (.*) \|$", PAGE, re.M)[1]
        assert counts == " | ".join(str(causes(text, kind)) for kind in KINDS), name
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    assert f"{causes(PAGE, KINDS[0])} causes of wrong answers on ordinary input" in readme
    assert f"{causes(PAGE, KINDS[1])} more in edge cases" in readme


@pytest.mark.parametrize(("library", "what", "call", "got", "right"), ROWS)
def test_the_library_gives_what_the_page_says(library, what, call, got, right):
    version = SECTIONS[library][0]
    if not pytest.importorskip(MODULES[library]).__version__.startswith(version):
        pytest.skip(f"the page is about {library} {version}")
    if lacking := NEEDS.get(what[-1], set()) - PROCESSOR:
        pytest.skip(f"the row is about another processor: {', '.join(sorted(lacking))}")
    value = ending_signal(library, call) if got.startswith("SIG") else outcome(library, call)
    assert reads_as(value, got), value
    assert not reads_as(value, right)
