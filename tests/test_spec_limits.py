"""Whatever a file holds, loading it gives a spec or a located error, and soon."""

import copy
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from authoring import SPEC, changed, write_spec
from hypothesis import given, settings
from hypothesis import strategies as st

from optest._base.errors import SpecFault
from optest._base.yaml_files import FileErrors, read_yaml
from optest._cases.plan import plan
from optest._spec.catalogue import Catalogue

SAMPLE = Path(__file__).parent / "formats" / "spec-1"
EXAMPLES = int(os.environ.get("OPTEST_FUZZ_EXAMPLES", 150))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=EXAMPLES)

LAUGHS = "x-0: &a0 [1, 1]\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
SWEEP = "".join(f"\n      {name}: {list(range(101))}" for name in ("alpha", "beta"))
PAST_LIMITS = {
    "bytes": SPEC + "#" * (1 << 20),
    "nesting": SPEC + "x-deep: " + "[" * 100_000,
    "aliases": LAUGHS + SPEC,
    "entries": SPEC + "".join(f"  - {{name: c{n}, inputs: {{x: [1]}}}}\n" for n in range(10_001)),
    "sweeps": changed("name: rows", "name: rows\n    sweep:" + SWEEP),
    "elements": changed("[3, 4]", "[100000, 100000]"),
    "worked out": changed("[3, 4]", "[10 ** 12]"),
    "bounds": changed("[3, 4]}", "[n, n]}\n    extents: {n: [100000, null]}"),
    "empty but wide": changed("[3, 4]", "[0, 1000000, 1000000]"),
    "items": changed("[3, 4]", "{items: [&big [16000, 16000], *big]}", changed("grad:", "list:")),
    "rank": changed("[3, 4]", str([1] * 33)),
    "inputs": changed("  x: {grad: true}\n", "".join(f"  x{n}:\n" for n in range(5000))),
    "tries": changed("[0.5]", str(list(range(201)))),
    "expression": changed("[3, 4]", "[" + "n + " * 200 + "n]"),
    "power": changed("[3, 4]", "[9 ** 9 ** 9]"),
}
UNDER_A_CAP = """
import json, resource, sys
from optest._spec.catalogue import Catalogue
from optest._base.yaml_files import FileErrors

Catalogue()["glu"]
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + (100 << 20),) * 2)
for path in sys.argv[1:]:
    try:
        Catalogue([path])
    except FileErrors as error:
        print(json.dumps(str(error)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap is set through /proc and RLIMIT_AS")
def test_a_spec_past_a_limit_is_refused_within_100_megabytes(tmp_path):
    paths = [write_spec(tmp_path / name, text) for name, text in PAST_LIMITS.items()]
    done = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for path, line in zip(paths, done.stdout.splitlines(), strict=True):
        assert re.search(rf"{re.escape(str(path))}:\d+: .*(limit|too large)", json.loads(line))


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return shutil.copytree(SAMPLE, tmp_path_factory.mktemp("fuzz") / "spec") / "blend.yaml"


def load_plan_and_draw(path):
    try:
        for spec in Catalogue([path]).own.values():
            dtype = spec.all_dtypes[-1]
            for case in plan(spec, dtype, "quick", 0):
                if case.recipe.elements < 10_000:
                    case.load()
    except (FileErrors, SpecFault) as error:
        assert re.match(r".+\.yaml:\d+: ", str(error)), str(error)


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths_in(value[key], (*path, key))


DOCUMENT = json.loads(json.dumps(read_yaml(SAMPLE / "blend.yaml")[0]))
PATHS = list(paths_in(DOCUMENT))[1:]
KEYS = st.sampled_from(
    sorted({step for path in PATHS for step in path if isinstance(step, str)} | {"is", "", "..."})
)
EXPRESSIONS = [
    "n - 9",
    "n / 2",
    "1 / n",
    "x",
    "x.shape",
    "x.shape[3]",
    "(n, n)",
    "'a'",
    "inf",
    "None",
    "n ** n",
]
SCALARS = st.one_of(
    st.sampled_from([None, True, False, 0, -1, 1, 3, 0.5, 1e30, 10**30, float("inf"), float("nan")]),
    st.sampled_from([*EXPRESSIONS, "bool", "int8", "float16", "ints", "blend.py:blend", "blend", "glu"]),
    KEYS,
    st.text(max_size=4),
)
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYS, v, max_size=2), max_leaves=4
)
EDITS = st.tuples(
    st.sampled_from(PATHS), st.sampled_from(["set", "set", "drop", "rename", "add"]), KEYS, VALUES
)


def edited(document, path, action, key, value):
    with suppress(LookupError, TypeError):  # An earlier edit may have removed the place.
        parent = document
        for step in path[:-1]:
            parent = parent[step]
        if action == "set":
            parent[path[-1]] = value
        elif action == "add":
            parent[path[-1]][key] = value
        elif isinstance(parent, dict | list):
            moved = parent.pop(path[-1])
            if action == "rename":
                parent[key] = moved


@seeded
@given(st.lists(EDITS, min_size=1, max_size=2))
def test_any_edit_of_a_spec_gives_cases_or_a_located_error(scratch, edits):
    document = copy.deepcopy(DOCUMENT)
    for edit in copy.deepcopy(edits):
        edited(document, *edit)
    scratch.write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding="utf-8")
    load_plan_and_draw(scratch)


TEXT = (SAMPLE / "blend.yaml").read_bytes()
SCRAPS = st.binary(max_size=3) | st.sampled_from(
    [b"\n", b": ", b"&a ", b"*a", b"<<: ", b"? ", b"---\n", b"|", b"!"]
)


@seeded
@given(st.integers(0, len(TEXT)), st.integers(0, 12), SCRAPS)
def test_any_slip_of_the_keyboard_gives_cases_or_a_located_error(scratch, at, cut, scrap):
    scratch.write_bytes(TEXT[:at] + scrap + TEXT[at + cut :])
    load_plan_and_draw(scratch)
