"""What the generator promises of every spec."""

import itertools
import shlex

import numpy as np
import pytest
from planting import write_spec

from optest._base.errors import UsageError
from optest._base.layouts import COMMON_LAYOUTS, LAYOUTS
from optest._cases.generated import GeneratedCase
from optest._cases.ids import parse_id
from optest._cases.plan import plan
from optest._cases.values import INDEX_CLASSES, NON_FINITE, draw_whole
from optest._spec.catalogue import Catalogue

SPEC = """
    op: affine
    inputs:
      x: {grad: true}
      weight: {optional: true, range: [0.5, 2]}
      ids: {dtype: [int64, int32], range: [0, n + 1]}
    attrs:
      mode: {type: str, default: a b, choices: [a b, "c,d"]}
      flag: {type: bool, default: false}
      shift: {type: [int, ints], default: 0, try: [n - 1, [1], [1, -2]]}
      never: {type: float, default: 1e-5}
    reference: ref.py:affine
    cases:
      - {name: général, inputs: {x: [..., n], weight: [n], ids: [4]}}
"""
WITH_CONDITION = "op: a\ninputs: [x]\nreference: ref.py:a\ncases:\n- {name: c, inputs: {x: [n]}, where: %s}"


def catalogue_of(folder, spec, code="def affine(x, weight, ids): return x"):
    return Catalogue(write_spec(folder, spec, code))


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    return catalogue_of(tmp_path_factory.mktemp("affine"), SPEC)


@pytest.fixture(scope="module")
def recipes(catalogue):
    return recipes_of(catalogue["affine"])


def recipes_of(spec, seed=0):
    return [case.recipe for case in plan(spec, "float32", "standard", seed)]


def drawn(recipe, dtype, seed):
    return GeneratedCase(recipe, dtype, seed).load()


def bits(case):
    return {label: (array.dtype, array.shape, array.tobytes()) for label, array in case.arrays.items()}


def test_an_id_and_a_seed_rebuild_the_case(catalogue):
    for case in plan(catalogue["affine"], "float16", "deep", 3):
        assert shlex.quote(case.id.replace("é", "e")) == case.id.replace("é", "e")
        again = parse_id(catalogue, case.id, 3)
        assert (again.id, again.recipe.attrs, again.properties) == (
            case.id,
            case.recipe.attrs,
            case.properties,
        )
        if case.recipe.elements < 1000:
            assert bits(again.load()) == bits(case.load())


@pytest.mark.parametrize("op", Catalogue().names)
def test_built_in_ids_are_unique_and_paste_back(op):
    catalogue = Catalogue()
    dtype = catalogue[op].dtypes[0]
    cases = plan(catalogue[op], dtype, "standard", 0)
    assert len({case.id for case in cases}) == len(cases)
    for case in cases[::3]:
        again = parse_id(catalogue, case.id)
        assert (again.properties, again.recipe.shapes) == (case.properties, case.recipe.shapes)


def test_the_seed_changes_the_data_and_not_the_ids(catalogue, recipes):
    assert [recipe.label for recipe in recipes_of(catalogue["affine"], 7)] == [r.label for r in recipes]
    assert bits(drawn(recipes[0], "float32", 0)) != bits(drawn(recipes[0], "float32", 1))


@pytest.mark.parametrize(
    ("case_id", "words"),
    [
        ("afine/x/float32", "did you mean 'affine'"),
        ("affine/general/float32", "did you mean 'général'"),
        ("affine/général/float32/n=3", "must give the extent lead"),
        ("affine/général/float32/lead=2x,n=3,values=nan", "unknown values"),
        ("affine/général/float32/lead=2x,n=-3", "no such case"),
    ],
)
def test_a_wrong_id_says_why(catalogue, case_id, words):
    with pytest.raises(UsageError, match=words):
        parse_id(catalogue, case_id)


def test_sizes_run_with_default_attrs_and_finite_data(recipes):
    plain = [r for r in recipes if not r.varied and not r.layouts and r.values not in NON_FINITE]
    assert {0, 1, 7, 8, 9, 17, 33, 65, 257, 768, 1025, 4097, 8193, 32769, 70001} <= {
        r.extents["n"] for r in plain
    }
    assert {len(recipe.extents["..."]) for recipe in plain} == {0, 1, 2, 3, 4}
    assert {0, 1025, 8193} <= {recipe.properties["lead"] for recipe in plain}


def test_plain_data_meets_tails_of_more_than_one_element(recipes):
    plain = [r for r in recipes if not r.varied and not r.layouts and r.values == "normal"]
    tails = [r.extents["n"] % 8 for r in plain if 8 < r.extents["n"] < 32]
    assert sorted(tail for tail in tails if tail > 1) == [4, 7, 7]


def test_an_option_meets_each_value_class_on_enough_elements_to_hold_its_edge_values(recipes):
    roomy = {(r.values, r.attrs["mode"]) for r in recipes if r.elements >= 31}
    assert roomy == set(itertools.product({recipe.values for recipe in recipes}, ["a b", "c,d"]))


def test_pairs_are_covered_by_cases_that_can_show_them(recipes):
    def pairs(first, second, among):
        return {(recipe.properties[first], recipe.properties[second]) for recipe in among}

    revealing = [r for r in recipes if r.values in ("normal", "same_sign") and r.elements > 1]
    values = {recipe.values for recipe in recipes}
    assert len(values) == 21
    for length in (65, 8193):
        assert {(name, length) for name in values} <= pairs("values", "n", recipes)
        layouts = COMMON_LAYOUTS if length == 65 else ("transposed", "stepped", "broadcast", "channels_last")
        assert {(layout, length) for layout in layouts} <= pairs("x.layout", "n", revealing)
        assert {("absent", length)} <= pairs("weight.layout", "n", revealing)
    usual = set(COMMON_LAYOUTS) - {"reversed"}
    assert pairs("x.layout", "flag", revealing) >= set(itertools.product(usual, [False, True]))
    assert pairs("values", "mode", recipes) == set(itertools.product(values, ["a b", "c,d"]))
    major = itertools.product(["contiguous", "transposed", "stepped", "broadcast", "channels_last"], repeat=2)
    assert pairs("x.layout", "dout.layout", revealing) >= {*major, *zip(LAYOUTS, LAYOUTS, strict=True)}
    assert len(pairs("indices", "ids.dtype", revealing)) == 8
    assert {recipe.attrs["never"] for recipe in recipes} == {1e-5}


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_data_keeps_to_its_ranges_and_has_no_subnormals(recipes, dtype):
    for recipe in (recipe for recipe in recipes if recipe.elements < 1000):
        x, weight, ids = drawn(recipe, dtype, 0).inputs.values()
        assert weight is None or ((weight >= 0.5) & (weight < 2)).all()
        assert ((ids >= 0) & (ids <= recipe.extents["n"])).all()
        size = np.abs(x.astype(float))
        assert not ((size > 0) & (size < np.finfo(np.float32).smallest_normal)).any()
        assert np.isfinite(size).all() != (recipe.values in NON_FINITE and x.size > 0)


def test_a_narrow_condition_is_met(tmp_path):
    spec = WITH_CONDITION % "n % 64 == 0 < n"
    recipes = recipes_of(catalogue_of(tmp_path, spec, "def a(x): return x")["a"])
    lengths = {recipe.extents["n"] for recipe in recipes}
    assert all(n % 64 == 0 for n in lengths)
    assert max(lengths) > 65536


def test_a_condition_that_nothing_meets_is_located(tmp_path):
    spec = WITH_CONDITION % "n < 0"
    with pytest.raises(UsageError, match=r"op.yaml:5: .*n < 0"):
        plan(catalogue_of(tmp_path, spec, "def a(x): return x")["a"], "float32", "standard", 0)


def test_an_extent_with_quadratic_cost_stays_short(tmp_path):
    spec = "{op: gram, inputs: [x], reference: 'ref.py:gram', cases: [{name: c, inputs: {x: [n, d]}}]}"
    recipes = recipes_of(catalogue_of(tmp_path, spec, "def gram(x): return (x @ x.T).sum(1)")["gram"])
    assert max(recipe.extents["n"] for recipe in recipes) == 257
    assert max(recipe.extents["d"] for recipe in recipes) > 65536


@pytest.mark.parametrize("shape", [(), (1,), (2, 1)])
def test_indices_at_the_ends_reach_the_highest(shape):
    draws = [INDEX_CLASSES["ends"](np.random.default_rng(seed), shape, 0, 70_001) for seed in range(20)]
    assert {draw.max() for draw in draws} == {70_000}


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64"])
def test_large_integers_hold_both_ends_of_their_type(dtype):
    draws = [draw_whole(np.random.default_rng(seed), "large", (3,), np.dtype(dtype)) for seed in range(20)]
    assert {(draw.min(), draw.max()) for draw in draws} == {(np.iinfo(dtype).min, np.iinfo(dtype).max)}


@pytest.mark.parametrize(
    ("op", "wanted"),
    [
        ("matmul", [(128, 384), (384, 128)]),
        ("attention", [(1, 2, 16, 128), (1, 2, 32, 128), (1, 2, 32, 96)]),
        ("max_pool2d", [(8, 8, 8, 8)]),
        ("conv2d", [(1, 8, 8, 8), (8, 8, 3, 3), (8,)]),
        ("add", [(32, 96), (96,)]),
    ],
)
def test_aligned_and_equal_lengths_are_those_of_the_axes(op, wanted):
    assert wanted in [[own[0] for own in recipe.shapes.values()] for recipe in recipes_of(Catalogue()[op])]


def test_a_planted_value_goes_in_the_array_that_the_id_names():
    def with_nan(case_id):
        arrays = parse_id(Catalogue(), case_id).load().arrays
        return [label for label, array in arrays.items() if np.isnan(array).any()]

    assert with_nan("linear/rows/float32/lead=2x,k=3,n=4,values=nan_last") == ["x"]
    assert with_nan("linear/rows/float32/lead=2x,k=3,n=4,values=nan_last,values.in=bias") == ["bias"]
    assert with_nan("concat/last_axis/float32/n=4,values=nan_last,values.in=xs") == ["xs[2]"]
