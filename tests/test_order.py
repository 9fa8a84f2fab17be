"""The order of a plan, and the plan for kernels that compile."""

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure

from optest._cases.domain import Domain
from optest._cases.ids import parse_id
from optest._cases.plan import opening, plan
from optest._cases.signatures import signature
from optest._cases.traits import options_of
from optest._spec.catalogue import Catalogue

CATALOGUE = Catalogue()
OPS = ["softmax", "layer_norm", "gather", "concat", "uniform_"]
COMPILING = Domain(compiles=True)


def planned(op, effort="standard", domain=COMPILING):
    return plan(CATALOGUE[op], "float32", effort, 0, domain)


@pytest.mark.parametrize("domain", [Domain(), COMPILING, Domain(("x.shape[-1] % 8 == 0",))])
def test_an_opening_is_the_start_of_its_plan(domain):
    first = [case.id for case in opening(CATALOGUE["softmax"], "float32", "standard", 0, domain)]
    assert first == [case.id for case in planned("softmax", domain=domain)][: max(len(first), 10)]


def test_the_first_third_of_a_plan_has_every_class_of_data_and_every_layout():
    recipes = [case.recipe for case in planned("softmax", domain=Domain())]

    def kinds(some):
        return {one.values for one in some} | {layout for one in some for layout in one.layouts.values()}

    assert kinds(recipes[: len(recipes) // 3]) == kinds(recipes)


@pytest.mark.parametrize("op", OPS)
def test_few_signatures_keep_every_entry_option_and_class_of_data(op):
    few, usual = ([case.recipe for case in planned(op, domain=one)] for one in (COMPILING, Domain()))

    def kinds(recipes):
        return {
            kind for one in recipes for kind in (one.entry.name, one.values, one.indices, *options_of(one))
        }

    assert kinds(few) == kinds(usual)
    assert max(one.elements for one in few) > 65_536
    signatures = list(map(signature, few))
    assert len(set(signatures)) < len(set(map(signature, usual))) / 3
    assert signatures == sorted(
        signatures, key=signatures.index
    )  # Each is compiled once, even with no cache.


@pytest.mark.parametrize("op", OPS)
def test_the_ids_of_moved_cases_rebuild_them(op):
    cases = planned(op)
    assert len({case.id for case in cases}) == len(cases)
    for case in cases:
        again = parse_id(CATALOGUE, case.id)
        assert (again.id, signature(again.recipe)) == (case.id, signature(case.recipe))


def test_few_signatures_keep_each_length_that_a_kernel_lists():
    cases = planned("softmax", domain=Domain(("x.shape[-1] in (96, 128, 160, 256)",), compiles=True))
    assert {case.recipe.shapes["x"][0][-1] for case in cases if case.recipe.elements} == {96, 128, 160, 256}


def test_a_kernel_that_compiles_sees_few_shapes_and_the_report_says_so():
    shapes = set()

    def negative(x):
        shapes.add(x.shape)
        return -x

    results = assert_passes(backend_of("negative", negative, compiles=True), "negative")
    assert len(shapes) < 20
    assert all("compiles=True" in result.relaxed for result in results if result.status == "pass")


@pytest.mark.parametrize(
    "is_wrong",
    [
        lambda x: x.ndim == 4,
        lambda x: x.size > 65_536,
        lambda x: x.ndim and x.shape[-1] % 64 == 0 and np.isnan(x).any(),
        lambda x: not x.flags.c_contiguous,
    ],
)
def test_faults_still_show_in_few_signatures(is_wrong):
    backend = backend_of("negative", lambda x: x + 1 if is_wrong(x) else -x, compiles=True, strided=True)
    assert first_failure(backend, "negative").symptom == "values"


def test_deep_effort_gives_a_kernel_that_compiles_every_case():
    assert [one.id for one in planned("relu", "deep")] == [
        one.id for one in planned("relu", "deep", Domain())
    ]
