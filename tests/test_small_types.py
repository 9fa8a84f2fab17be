"""The 8- and 4-bit types: who gets them, what is sent, and what is accepted. The corpus has more faults."""

import ml_dtypes
import numpy as np
import planting
import pytest
from planting import assert_passes, backend_of, first_failure, results

import optest
from optest._base.dtypes import DEFAULT_DTYPES, DTYPES, as_dtype
from optest._cases.ids import parse_id
from optest._spec.catalogue import Catalogue

FLOATS = ["float8_e4m3fn", "float8_e5m2", "float4_e2m1fn"]
SMALL = [*FLOATS, "int4", "uint4"]
OPTIONAL = [name for name in DTYPES if name not in DEFAULT_DTYPES]


def loaded(case_id):
    return parse_id(Catalogue(), case_id).load()


def values_of(name):
    values = np.arange(256 if "8" in name else 16, dtype=np.uint8).view(as_dtype(name)).astype(np.float32)
    return np.unique(values[np.isfinite(values)])


def dtypes_sent(op, named):
    seen = set()

    def kernel(*inputs, **attrs):
        seen.update(one.dtype.name for one in inputs)
        seen.update(one.name for one in attrs.values() if isinstance(one, np.dtype))
        raise optest.Unsupported

    found = list(results(backend_of(op, kernel, dtypes=named), op, (), effort="quick"))
    return seen.intersection(OPTIONAL), found


@pytest.mark.parametrize("op", ["cast", "quantize", "dequantize", "flip"])
def test_a_backend_gets_only_the_optional_dtypes_that_it_names(op):
    sent, found = dtypes_sent(op, None)
    assert sent == set()
    assert [one.case for one in found if any(name in one.case for name in OPTIONAL)] == []
    assert dtypes_sent(op, ["float32", "uint4", "float8_e5m2"])[0] == {"uint4", "float8_e5m2"}


def test_a_case_named_by_its_id_says_which_dtype_is_lacking():
    backend = backend_of("cast", lambda x, *, dtype: x.astype(dtype))
    (result,) = results(backend, "cast", cases=["cast/every_turn/float32/dtype=int4"])
    assert (result.status, result.message) == ("unsupported", "int4 is not among its dtypes")


@pytest.mark.parametrize("name", SMALL)
def test_every_value_is_cast_from(name):
    x = loaded(f"cast/magnitudes/{name}/values=wide,dtype=float32").inputs["x"]
    assert np.array_equal(np.unique(x.astype(np.float32)), values_of(name))


@pytest.mark.parametrize("name", FLOATS)
def test_a_dequantize_that_misreads_any_one_bit_pattern_fails(name):
    last = 2 ** ml_dtypes.finfo(name).bits - 1  # NaN, in float8.

    def dequantize(x, scale, zero_point, *, axis):
        along = [-1 if axis is not None and own == axis % x.ndim else 1 for own in range(x.ndim)]
        is_misread = (x.dtype.name == name) & (x.view(np.uint8) == last)
        levels = np.where(is_misread, 0, x.astype(np.float32)) - zero_point.astype(np.float32).reshape(along)
        return np.asarray(levels * scale.reshape(along))

    backend = backend_of("dequantize", dequantize, dtypes=["float32", name])
    assert first_failure(backend, "dequantize", "float32").symptom in ("values", "nan")


@pytest.mark.parametrize("name", FLOATS)
def test_every_midpoint_is_cast_to_with_its_neighbours_and_overflow(name):
    x, values = loaded(f"cast/every_turn/float32/dtype={name}").inputs["x"], values_of(name)
    ties = (values[1:] + values[:-1]) / 2
    assert np.isin([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)], x).all()
    assert np.isin(values, x).all()
    assert x.min() < -2 * values[-1] and 2 * values[-1] < x.max() < np.inf


@pytest.mark.parametrize("saturates", [True, False])
@pytest.mark.parametrize("source", ["bfloat16", "float64"])
def test_either_convention_for_overflow_passes_and_agrees_with_ml_dtypes(source, saturates):
    def cast(x, *, dtype):
        if saturates and dtype.name in FLOATS:
            x = np.clip(x.astype(float), *values_of(dtype.name)[[0, -1]])
        return np.asarray(x.astype(np.float32 if dtype.name in FLOATS else x.dtype).astype(dtype))

    assert_passes(backend_of("cast", cast, dtypes=[source, *SMALL]), "cast", source, effort="quick")


def test_the_largest_value_may_not_become_infinite():
    def cast(x, *, dtype):
        return np.where(np.abs(x) >= 57344, x * np.inf, x).astype(dtype)

    backend = backend_of("cast", cast, dtypes=["float32", "float8_e5m2"])
    failure = first_failure(backend, "cast", cases=["cast/every_turn/float32/dtype=float8_e5m2"])
    assert "wrong saturation" in failure.pattern


@pytest.mark.parametrize("name", [*SMALL, "complex128"])
def test_guards_and_poison_show_a_stray_write_and_an_unwritten_element(name):
    def backend(after):
        def flip(x, *, axis, out):
            after(out, np.flip(x, axis))

        return backend_of("flip", flip, dtypes=[name], out=True, strided=True)

    def overrun(out, flipped):
        np.copyto(out, flipped)
        np.lib.stride_tricks.as_strided(out.reshape(-1).view(np.uint8), [out.nbytes + 1])[-1] = 3

    def skip_last(out, flipped):
        out.reshape(-1)[:-1] = flipped.reshape(-1)[:-1]

    assert_passes(backend(np.copyto), "flip", name, effort="quick")
    failure = first_failure(backend(skip_last), "flip", name, effort="quick")
    assert "unwritten" in {fault.symptom for fault in failure.outcome.parts()}
    assert first_failure(backend(overrun), "flip", name, effort="quick").symptom == "overrun"


@pytest.fixture
def fused_specs(tmp_path):
    spec = """
        op: product
        dtypes: [float32]
        inputs: {x: {dtype: float8_e4m3fn}, y: {dtype: float8_e4m3fn}}
        outputs: {wide: {}, narrow: {dtype: float8_e5m2}}
        reference: ref.py:product
        values: {only: normal}
        cases: [{name: some, inputs: {x: [9, 33], y: [33, 17]}}]
    """
    return planting.write_spec(tmp_path, spec, "def product(x, y):\n    return x @ y, x @ y / 3")


def product(specs, wide_factor=1, narrow_factor=1, dtypes=("float32", *FLOATS)):
    def kernel(x, y):
        wide = x.astype(np.float32) @ y.astype(np.float32)
        return wide * wide_factor, (wide / 3 * narrow_factor).astype(ml_dtypes.float8_e5m2)

    return backend_of("product", kernel, dtypes=dtypes, specs=specs)


def test_small_inputs_are_exact_and_a_small_result_is_rounded_once(fused_specs):
    assert_passes(product(fused_specs), "product", effort="quick")
    assert first_failure(product(fused_specs, wide_factor=1.0001), "product", effort="quick").tensor == "wide"
    assert (
        first_failure(product(fused_specs, narrow_factor=1.01), "product", effort="quick").tensor == "narrow"
    )


def test_an_op_that_needs_a_small_type_says_so_to_a_backend_that_lacks_it(fused_specs):
    found = list(results(product(fused_specs, dtypes=None), "product", effort="quick"))
    assert {one.message for one in found} == {"float8_e4m3fn is not among its dtypes"}
