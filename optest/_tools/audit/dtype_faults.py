"""The faults that only complex numbers and the 8- and 4-bit types can have."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from optest._base.dtypes import (
    DTYPES,
    FLOATS,
    float_of,
    is_complex,
    is_float,
    is_storage,
    limits_of,
    optional_among,
    widen,
)
from optest._cases.generated import GeneratedCase
from optest._cases.recipe import COTANGENT
from optest._spec.model import Spec
from optest._tools.audit.calls import HostKernel, KernelAnswer, KernelCall
from optest._tools.audit.faults import Fault, all_changed, given_inputs, on_operand, on_result


def dtype_faults(cases: Sequence[GeneratedCase], is_gradient: bool) -> Iterator[Fault]:
    """`cases` are those that have this check."""
    spec, dtype, recipes = cases[0].spec, cases[0].dtype, [case.recipe for case in cases]
    if is_complex(DTYPES[dtype].host):
        yield from _complex_faults(spec, is_gradient, given_inputs(recipes))
    named = {dtype, *(name for recipe in recipes for name in recipe.input_dtypes.values())}
    named |= optional_among(value for recipe in recipes for value in recipe.attrs.values())
    if not is_gradient and any(is_storage(DTYPES[name].host) for name in named & DTYPES.keys()):
        yield from _narrow_faults(spec)


def _complex_faults(spec: Spec, is_gradient: bool, given: set[str]) -> Iterator[Fault]:
    for name in (name for name in spec.inputs if name in given):
        yield Fault("lost imaginary part", name, on_operand(name, _real))
    if is_gradient:
        yield Fault("forgotten conjugate", None, _without_conjugate)
        return
    yield Fault("wrong side of a cut", None, lambda kernel, call: kernel(all_changed(call, _from_above)))
    if spec.elementwise:  # Only those get data of such a size.
        yield Fault("overflow inside", None, lambda kernel, call: kernel(all_changed(call, _by_its_square)))


def _narrow_faults(spec: Spec) -> Iterator[Fault]:
    for name in spec.outputs:
        yield Fault("double rounding", name, partial(_rounded_twice, name), is_subtle=True)
        yield Fault("wrong saturation", name, on_result(name, _saturated_early))


def _real(array: np.ndarray) -> np.ndarray:
    return array.real.astype(array.dtype) if is_complex(array.dtype) else array


def _without_conjugate(kernel: HostKernel, call: KernelCall) -> KernelAnswer:
    """The cotangent times the slope, where its conjugate is due."""
    answer = kernel(call.changed(COTANGENT, _conjugate))
    for name in call.case.differentiable:
        answer = answer.changed(name, _conjugate)
    return answer


def _conjugate(array: np.ndarray) -> np.ndarray:
    return np.asarray(array.conj()) if is_complex(array.dtype) else array


def _from_above(array: np.ndarray) -> np.ndarray:
    """An imaginary part of -0 is taken for +0."""
    return (
        np.where((array.imag == 0) & (array.real != 0), _real(array), array)
        if is_complex(array.dtype)
        else array
    )


def _by_its_square(array: np.ndarray) -> np.ndarray:
    """What is left of a number whose squared modulus is worked out on the way."""
    if not is_complex(array.dtype):
        return array
    return np.where(np.abs(array) > float_of(array.dtype).largest ** 0.5, np.nan, array).astype(array.dtype)


def _rounded_twice(name: str, kernel: HostKernel, call: KernelCall) -> KernelAnswer:
    """By way of bfloat16, which is coarser than float16 and does not overflow."""

    def halved(array: np.ndarray) -> np.ndarray:
        is_wide = array.dtype.kind == "f" and not is_storage(array.dtype)
        return array.astype(FLOATS["bfloat16"].host).astype(array.dtype) if is_wide else array

    right = kernel(call)
    is_narrow = is_storage(getattr(right.draws[0][name], "dtype", np.dtype(float)))
    return kernel(all_changed(call, halved)) if is_narrow else right


def _saturated_early(array: np.ndarray) -> np.ndarray:
    """One step short of the largest value."""
    if not is_storage(array.dtype):
        return array
    if is_float(array.dtype):
        record = float_of(array.dtype)
        top = record.largest - np.ldexp(record.unit, np.frexp(record.largest)[1])
    else:
        top = limits_of(array.dtype)[1] - 1
    return np.asarray(np.minimum(widen(array), top)).astype(array.dtype)
