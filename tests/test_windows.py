"""The options that convolutions, pools and interpolate gained: their values, and kernels that lack them."""

import numpy as np
import pytest

import optest
from optest._cases.plan import plan
from optest._oracle.oracle import Oracle
from optest._spec.attrs import coerce_attr
from optest._spec.catalogue import Catalogue

numpy = optest.load_backend("numpy")
ROW = np.array([[[[1.0, 2, 4, 8]]]])


@pytest.mark.parametrize(
    ("attrs", "sums"),
    [
        ({"auto_pad": "same_upper"}, [7, 12]),
        ({"auto_pad": "same_lower"}, [3, 14]),
        ({"padding_end": (0, 1)}, [7, 12]),
        ({"padding": (0, 1), "padding_end": 0}, [3, 14]),
    ],
)
def test_uneven_padding_goes_on_the_side_that_is_named(attrs, sums):
    convolved = numpy.call("conv2d", ROW, np.ones((1, 1, 1, 3)), stride=2, **attrs)
    pooled = numpy.call("avg_pool2d", ROW, kernel_size=(1, 3), stride=2, divisor_override=1, **attrs)
    assert convolved.ravel().tolist() == pooled.ravel().tolist() == sums


def test_a_scale_factor_sets_the_step_and_not_only_the_size():
    scaled = numpy.call("interpolate", ROW, size=None, scale_factor=(1, 0.625), mode="bilinear")
    sized = numpy.call("interpolate", ROW, size=(1, 2), mode="bilinear")
    np.testing.assert_allclose([scaled.ravel(), sized.ravel()], [[1.3, 3.8], [1.5, 6]])


def test_a_kernel_that_does_not_take_antialias_is_never_sent_bicubic():
    calls = [case.recipe.attrs for case in plan(Catalogue()["interpolate"], "float32", "standard", 0)]
    assert {call["antialias"] for call in calls if call["mode"] == "bicubic"} == {False, True}


def test_an_attr_may_be_several_floats():
    attr = Catalogue()["interpolate"].attrs["scale_factor"]
    assert [repr(coerce_attr(attr, value)) for value in (2, [1, 0.5])] == ["2.0", "(1.0, 0.5)"]
    with pytest.raises(ValueError, match="not of type float or floats"):
        coerce_attr(attr, [True, 1])


@pytest.mark.parametrize("op", ["interpolate", "grid_sample"])
@np.errstate(all="ignore")
def test_every_mode_that_blends_is_followed(op):
    """Or the rounding of its coordinates would earn no budget."""
    for case in plan(Catalogue()[op], "float32", "quick", 0):
        if (
            not case.recipe.is_error
            and case.recipe.attrs["mode"] != "nearest"
            and case.recipe.values == "normal"
        ):
            assert not Oracle(case).reference.clean.trace.has_escaped, case.id
