"""The big check, at a thirty-second of its size."""

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure, results

import optest
from optest._cases.domain import EVERYTHING, Domain
from optest._checks import _big_cases
from optest._spec.catalogue import Catalogue

BIG = {"checks": ("big",)}
ROWS = ("rms_norm/rows/float32/lead=3000x,n=256",)


@pytest.fixture
def smaller(monkeypatch):
    monkeypatch.setattr(_big_cases, "MOST_BYTES", 2**23)


def shapes_of(op, domain=EVERYTHING):
    cases = _big_cases.big_cases(Catalogue()[op], "bfloat16", 0, domain)
    return [tuple(own[0] for own in case.recipe.shapes.values()) for case in cases]


def test_it_has_the_bench_cases_and_products_that_are_large_in_every_extent():
    shapes = shapes_of("matmul")
    assert ((1024, 1024), (1024, 1024)) in shapes
    assert ((2048, 14_336), (14_336, 4096)) in shapes
    assert any(min(x) > 2048 and x[0] % 2 for x, _ in shapes)


def test_they_stay_inside_a_condition():
    shapes = shapes_of("rms_norm", Domain(("x.shape[-1] <= 8192 and x.shape[-1] % 8 == 0",)))
    assert {x[-1] for x, _ in shapes} == {4096, 8192}


@pytest.mark.parametrize("op", ["gather", "topk", "adamw_", "split", "tril", "embedding_bag", "group_norm"])
def test_a_correct_kernel_passes(smaller, op):
    found = assert_passes(optest.load_backend("numpy"), op, **BIG)
    assert {result.status for result in found} == {"pass"}


@pytest.mark.parametrize("wrong", [np.nan, 0, 1e6])
def test_one_wild_element_is_found_and_placed_in_the_whole(wrong):
    def kernel(x, weight, *, eps, out):
        out[...] = x / np.sqrt(np.mean(x * x, -1, keepdims=True) + eps) * weight
        out[1777, 99] = wrong

    failure = first_failure(backend_of("rms_norm", kernel, out=True), "rms_norm", cases=ROWS, **BIG)
    assert "out at [1777, 99]" in failure.message


def test_a_wrong_shape_is_not_hidden_by_the_sample():
    backend = backend_of("rms_norm", lambda x, weight: np.concatenate([x, x[:1]]))
    assert first_failure(backend, "rms_norm", cases=ROWS, **BIG).symptom == "shape"


def test_it_runs_only_when_named():
    assert "big" not in {r.check for r in results(optest.load_backend("numpy"), "matmul", effort="quick")}
