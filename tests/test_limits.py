"""A kernel that states which calls it takes gets a full set of them, and no other."""

import itertools
import json
import textwrap

import numpy as np
import pytest
from authoring import optest_command
from planting import assert_passes, backend_of, first_failure, results, run_of, write_spec

import optest
from optest._base.errors import UsageError
from optest._base.layouts import COMMON_LAYOUTS
from optest._cases.domain import Domain
from optest._cases.ids import parse_id
from optest._cases.plan import plan
from optest._engine.diagnosis import diagnose
from optest._results.problems import little_accepted
from optest._spec.catalogue import Catalogue

CATALOGUE = Catalogue()
FLASH = "mask is None and q.shape[-1] in (32, 80, 128) and v.shape[-1] == q.shape[-1]"


def recipes(op, where=None, effort="standard", catalogue=CATALOGUE):
    cases = plan(catalogue[op], "float32", effort, 0, Domain((where,) if where else ()))
    return [case.recipe for case in cases if not case.recipe.is_error]


def shapes(recipe):
    return {name: own[0] for name, own in recipe.shapes.items()}


def softmax(x, *, axis):
    powers = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return powers / powers.sum(axis, keepdims=True)


@pytest.mark.parametrize(
    ("op", "where", "holds"),
    [
        ("attention", FLASH, lambda q, k, v, **_: q[3] == v[3] and q[3] in (32, 80, 128)),
        ("rms_norm", "x.shape[-1] % 128 == 0", lambda x, **_: x[-1] % 128 == 0),
        ("rms_norm", "16 <= input.shape[-1] <= 3000", lambda x, **_: 16 <= x[-1] <= 3000),
        ("exp", "x.shape[-1] % 48 == 0 and x.shape[-1] > 1000", lambda x: x[-1] % 48 == 0 and x[-1] > 1000),
        ("softmax", "x.ndim == 3 and dim == -1", lambda x: len(x) == 3),
        ("add", "x.shape == y.shape and x.size % 8 == 0", lambda x, y: x == y and np.prod(x) % 8 == 0),
        ("glu", "not (x.shape[-1] % 16 or x.ndim != 2)", lambda x: len(x) == 2 and x[1] % 16 == 0),
        ("concat", "len(xs) == 3 and xs[0].ndim == 2", lambda xs: len(xs) == 2),
        (
            "rope",
            "x.shape[2] == 2 * x.shape[1] or x.shape[3] == 96",
            lambda x, **_: x[2] == 2 * x[1] or x[3] == 96,
        ),
    ],
)
def test_inside_a_condition_the_cover_is_as_full_as_outside(op, where, holds):
    inside, outside = recipes(op, where), recipes(op)
    assert all(holds(**shapes(recipe)) for recipe in inside)
    assert len(inside) > 0.55 * len(outside)
    assert {recipe.values for recipe in inside} == {recipe.values for recipe in outside}
    first = next(iter(CATALOGUE[op].inputs))
    assert {recipe.layouts.get(first) for recipe in inside} >= set(COMMON_LAYOUTS) - {"channels_last"}
    for recipe in inside[::7]:
        again = parse_id(CATALOGUE, recipe.id("float32")).recipe
        assert (again.shapes, again.attrs, again.label) == (recipe.shapes, recipe.attrs, recipe.label)


def test_each_listed_width_meets_each_option_and_long_sequences():
    inside = recipes("attention", FLASH)
    assert not any("mask" in recipe.shapes for recipe in inside)
    pairs = {(shapes(recipe)["q"][3], recipe.attrs["causal"]) for recipe in inside}
    assert pairs == set(itertools.product((32, 80, 128), (False, True)))
    assert {1, 65, 4097} <= {shapes(recipe)["k"][2] for recipe in inside}


def test_a_width_reaches_the_entries_that_have_a_number_for_it():
    masked = [
        recipe for recipe in recipes("attention", "q.shape[-1] == 64", "quick") if "mask" in recipe.shapes
    ]
    assert {recipe.entry.name for recipe in masked} >= {"boolean_mask", "added_mask"}
    assert {shapes(recipe)["k"][3] for recipe in masked} == {64}


def test_where_only_an_entry_of_numbers_is_left_they_vary():
    assert len({shapes(recipe)["x"] for recipe in recipes("transpose", "x.ndim == 2")}) > 15


def test_aligned_lengths_stay_unequal_and_past_each_threshold():
    inside = recipes(
        "linear", "x.ndim == 2 and x.shape[0] % 16 == x.shape[1] % 16 == weight.shape[0] % 16 == 0"
    )
    extents = [(*shapes(recipe)["x"], shapes(recipe)["weight"][0]) for recipe in inside]
    assert {16, 32, 48, 80, 1040, 4112, 8208, 70_016} <= {k for _, k, _ in extents}
    assert sum(len(set(own)) == 3 for own in extents) > len(extents) / 3


def test_a_bound_is_reached():
    assert (
        max(shapes(recipe)["x"][-1] for recipe in recipes("softmax", "x.shape[-1] * 4 < 48 * 1000")) == 11_999
    )


def test_an_attr_gets_the_values_that_the_condition_lists():
    inside = recipes("rms_norm", "eps in (1e-5, 1e-6)", "quick")
    assert {recipe.attrs["eps"] for recipe in inside} == {1e-5, 1e-6}
    assert {parse_id(CATALOGUE, recipe.id("float32")).recipe.attrs["eps"] for recipe in inside} == {
        1e-5,
        1e-6,
    }


def test_a_number_that_the_reference_needs_is_not_resized(tmp_path):
    spec = "{op: turn, inputs: [x], reference: 'ref.py:turn', cases: [{name: c, inputs: {x: [n, 3]}}]}"
    catalogue = Catalogue(write_spec(tmp_path, spec, "def turn(x): return x @ np.eye(3)"))
    assert {shapes(recipe)["x"][1] for recipe in recipes("turn", "x.size % 8 == 0", catalogue=catalogue)} == {
        3
    }
    with pytest.raises(UsageError, match="no call of turn"):
        recipes("turn", "x.shape[1] == 8", catalogue=catalogue)
    with pytest.raises(UsageError, match="no such case"):
        parse_id(catalogue, "turn/c/float32/n=2,extent.3=8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            {"where": "x.shape[-1] % 8 == 0 and x.shape[-1] % 2"},
            "planted, float32: no call of softmax was found",
        ),
        ({"where": "x > 0"}, "no call of softmax .* TypeError"),
        ({"where": "n % 8 == 0"}, "unknown input or attr 'n'; choose from axis, dim, input, x"),
        ({"where": "x.ndim = 2"}, "is not an expression"),
        ({"where": "x.ndim == 2, axis == 1"}, "a comma makes"),
        ({"where": "x.stride(-1) == 1"}, "unknown function"),
        ({"where": lambda x: True}, "where takes a condition in a string"),
        ({"values": ["normal"]}, "values takes"),
        ({"values": {"without": ["nan_frist"]}}, "did you mean 'nan_first'"),
        ({"values": {"only": "normal", "without": "normal"}}, "leaves no value class"),
        ({"values": {"only": ["extreme"]}}, "no call of softmax was found that meets values=only extreme"),
        ({"destroys": ["ouputs"]}, "did you mean 'outputs'"),
        ({"destroys": {"backward": ["x"]}}, "unknown direction 'backward'"),
        ({"destroys": True}, "destroys takes the names"),
    ],
)
def test_a_mistaken_limit_is_refused_before_any_call(options, words):
    with (
        pytest.raises(UsageError, match=words),
        run_of(backend_of("softmax", None, **options), "softmax") as run,
    ):
        run.units  # noqa: B018


def test_a_kernel_never_sees_a_call_outside_its_limits_and_every_result_says_so():
    def strict(x, *, axis):
        assert x.shape[-1] % 8 == 0 and np.isfinite(x).all() and np.abs(x).max(initial=0) < 50
        return softmax(x, axis=axis)

    limits = {"where": "x.shape[-1] % 8 == 0", "values": {"only": ["same_sign", "ties"]}}
    backend = backend_of("softmax", strict, strided=True, **limits)
    passed = [result for result in assert_passes(backend, "softmax") if result.status == "pass"]
    assert len(passed) > 100
    assert {tuple(r.relaxed) for r in passed} == {
        ('where="x.shape[-1] % 8 == 0"', "values=only same_sign ties")
    }
    for label, words in ("n=9,values=ties", "outside where"), ("n=8", "normal is not among its values"):
        (result,) = results(
            backend, "softmax", checks=("output",), cases=(f"softmax/rows/float32/lead=2x,{label}",)
        )
        assert result.status == "unsupported" and words in result.message
    with pytest.raises(AssertionError, match="outside where"):
        optest.check(backend, "softmax", np.ones((2, 9), np.float32))


def test_a_gradient_with_narrower_limits_has_its_own_cases():
    backend = backend_of("negative", lambda x: -x, where="x.ndim == 2")
    backend.grad("negative", where="x.shape[-1] % 32 == 0")(lambda dout, x: {"x": -dout})
    found = assert_passes(backend, "negative")
    widths = {check: {r.properties["n"] for r in found if r.check == check} for check in ("output", "grad")}
    assert 65 in widths["output"] and {width % 32 for width in widths["grad"]} == {0}
    assert {(result.status, result.properties["rank"]) for result in found} == {("pass", 2)}


def test_experiments_stay_inside_the_condition():
    backend = backend_of(
        "negative", lambda x: x if x.shape[-1] > 1000 else -x, where="x.shape[-1] % 128 == 0"
    )
    failure = first_failure(backend, "negative", cases=("negative/any_shape/float32/lead=3x,n=8320",))
    with run_of(backend, "negative") as run:
        (finding,) = diagnose(run, [failure])
    assert finding.cause.when == [["n > 896"]]
    assert finding.example.case == "negative/any_shape/float32/lead=empty,n=1024"


@pytest.mark.parametrize(
    ("takes", "is_little"), [(lambda x: x.shape[-1] % 64 == 0, True), (lambda x: x.size, False)]
)
def test_a_kernel_that_declines_most_cases_is_told_of_where(takes, is_little):
    def picky(x, *, axis):
        if x.dtype != np.float32 or not takes(x):
            raise optest.Unsupported("not this one")
        return softmax(x, axis=axis)

    found = assert_passes(backend_of("softmax", picky), "softmax", ("float16", "float32", "float64"))
    assert sum(result.status == "pass" for result in found) > 50
    assert ["where=" in problem.text for problem in little_accepted(found)] == [True] * is_little


def test_reports_show_the_limits_and_compare_counts_narrowing_as_a_loss(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = """
        import optest
        backend = optest.Backend("mine", dtypes="float32", destroys="x", where={!r})
        backend.op("negative")(lambda x: -x)
    """
    for name, where in ("old", "x.size % 4 == 0"), ("new", "x.size % 8 == 0"):
        (tmp_path / f"{name}.py").write_text(textwrap.dedent(source.format(where)))
        run = optest_command(
            "run",
            "--backend",
            f"{name}.py",
            "--op",
            "negative",
            "--effort",
            "quick",
            "--json",
            f"{name}.json",
        )
        assert run.status == 0 and where in run.text
    optest_command("report", "new.json", "--markdown", "new.md", "--junit", "new.xml", "--html", "new.html")
    for suffix in ("md", "xml", "html"):
        text = (tmp_path / f"new.{suffix}").read_text()
        assert "x.size % 8 == 0" in text and "destroys=x" in text
    compared = optest_command("compare", "old.json", "new.json")
    assert compared.status == 1 and "Lost coverage" in compared.text


def test_an_export_is_planned_inside_a_condition(tmp_path):
    words = "export", tmp_path / "v", "--op", "glu", "--dtype", "float32", "--where"
    assert "unknown input or attr 'n'" in optest_command(*words, "n % 64 == 0").text
    assert optest_command(*words, "x.shape[-1] % 64 == 0").status == 0
    cases = json.loads((tmp_path / "v" / "manifest.json").read_text())["cases"]
    assert len(cases) > 10 and {case["inputs"]["x"]["shape"][-1] % 64 for case in cases} == {0}
