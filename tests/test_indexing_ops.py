"""What the indexing and movement specs leave open, and what they do not."""

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure

from optest._cases.plan import plan
from optest._spec.catalogue import Catalogue


def stored_backwards(x, index, src, *, axis):
    out = x.copy()
    np.put_along_axis(out, np.flip(index, axis), np.flip(src, axis), axis)
    return out


def repeats_added(x, index, src, *, axis):
    out, places = x.copy(), list(np.indices(index.shape, sparse=True))
    places[axis] = index
    out[tuple(places)] = 0
    np.add.at(out, tuple(places), src)
    return out


def test_scatter_may_keep_the_first_of_repeats():
    assert_passes(backend_of("scatter", stored_backwards), "scatter", effort="quick")


def test_scatter_must_keep_one_of_them():
    assert (
        first_failure(backend_of("scatter", repeats_added), "scatter", effort="quick").symptom == "property"
    )


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_arange_may_count_in_its_dtype_but_not_add_up_its_step(dtype):
    def counted(*, start, stop, step, dtype):
        places = np.arange(np.ceil((stop - start) / step)).astype(dtype)
        return dtype.type(start) + places * dtype.type(step)

    def added_up(*, start, stop, step, dtype):
        steps = np.full(max(int(np.ceil((stop - start) / step)), 0), step, dtype)
        steps[:1] = start
        return np.add.accumulate(steps)

    assert_passes(backend_of("arange", counted), "arange", dtype, effort="quick")
    assert first_failure(backend_of("arange", added_up), "arange", dtype, effort="quick").symptom == "values"


def test_an_attr_may_follow_from_one_that_is_declared_after_it():
    cases = [case.recipe for case in plan(Catalogue()["arange"], "int32", "quick", 0)]
    lengths = {
        (one.extents["n"], len(range(one.attrs["start"], one.attrs["stop"], one.attrs["step"])))
        for one in cases
        if one.extents and one.attrs["step"] == 1
    }
    assert {(0, 0), (33, 33), (8193, 8193)} <= lengths
