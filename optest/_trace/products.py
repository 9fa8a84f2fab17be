"""Sums of products: matmul and einsum."""

import math
import string
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide
from optest._base.parts import squared
from optest._trace.array import FUNCTION_RULES, Trace, Traced, Untraceable, dtypes_of
from optest._trace.noise import Exact
from optest._trace.tape import summed_to


def _contracted(
    contract: Callable[..., Any], factors: Sequence[np.ndarray], count: float, rounding: Exact
) -> Any:
    return rounding.summed(contract(*factors), lambda: contract(*map(squared, factors)), count)


def _factors(trace: Trace, operands: Sequence[Traced]) -> list[np.ndarray]:
    rounding = trace.at(dtypes_of(operands))
    use = rounding.kept if trace.tape else rounding.rounded
    return [np.asarray(use(as_wide(operand.values))) for operand in operands]


def _matmul(trace: Trace, left: Traced, right: Traced) -> Any:
    if not (left.is_floating or right.is_floating):
        return trace.result(left.values @ right.values, [])
    if right.ndim == 1:
        return (left @ right[:, None])[..., 0]
    if left.ndim == 1:
        return (left[None] @ right)[..., 0, :]
    a, b = _factors(trace, [left, right])
    trace.inner_extent = a.shape[-1]
    result = _contracted(np.matmul, [a, b], a.shape[-1], trace.at(dtypes_of([left, right])))

    def pull(side: int, cotangent: np.ndarray, back: Exact) -> np.ndarray:
        own, other = back.rounded(cotangent), back.rounded(a if side else b).mT
        pair = (other, own) if side else (own, other)
        product = back.rounded(_contracted(np.matmul, pair, pair[0].shape[-1], back))
        return summed_to((a, b)[side].shape, product, back)

    return trace.result(result, [left, right], pull if trace.is_taped([left, right]) else None)


def _spelt_out(subscripts: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """The letters of each operand and of the result, with none left implicit."""
    written, arrow, output = subscripts.replace(" ", "").partition("->")
    spare = "".join(letter for letter in string.ascii_letters if letter not in subscripts)
    parts = written.split(",")
    leads = [rank - len(part) + 3 if "..." in part else 0 for part, rank in zip(parts, ranks, strict=True)]
    lead = spare[: max(leads)]
    if not arrow:
        output = "..." + "".join(sorted(c for c in written if c.isalpha() and written.count(c) == 1))
    inputs = [part.replace("...", lead[len(lead) - own :]) for part, own in zip(parts, leads, strict=True)]
    return inputs, output.replace("...", lead)


def _inner_extent(inputs: Sequence[str], output: str, factors: Sequence[np.ndarray]) -> int:
    extents: dict[str, int] = {}
    for letters, factor in zip(inputs, factors, strict=True):
        extents |= {letter: n for letter, n in zip(letters, factor.shape, strict=True) if n != 1}
    return math.prod(extent for letter, extent in extents.items() if letter not in output)


def _einsum_of(inputs: Sequence[str], output: str, factors: Sequence[np.ndarray], rounding: Exact) -> Any:
    count, is_large = _inner_extent(inputs, output, factors), _inner_extent(inputs, "", factors) > 1 << 16
    contract = partial(np.einsum, f"{','.join(inputs)}->{output}", optimize=is_large)
    return np.array(_contracted(contract, factors, count, rounding))


def _einsum(trace: Trace, subscripts: Any, *arrays: Any, optimize: Any = False, dtype: Any = None) -> Any:
    if not isinstance(subscripts, str):
        raise Untraceable
    operands = [trace.lift(array if dtype is None else trace.lift(array).astype(dtype)) for array in arrays]
    if not any(operand.is_floating for operand in operands):
        return np.einsum(subscripts, *(operand.values for operand in operands))
    inputs, output = _spelt_out(subscripts, [operand.ndim for operand in operands])
    factors = _factors(trace, operands)
    trace.inner_extent = _inner_extent(inputs, output, factors)
    result = _einsum_of(inputs, output, factors, trace.at(dtypes_of(operands)))

    def pull(side: int, cotangent: np.ndarray, back: Exact) -> np.ndarray:
        others = [np.asarray(back.rounded(one)) for one in (cotangent, *factors[:side], *factors[side + 1 :])]
        letters, own = [output, *inputs[:side], *inputs[side + 1 :]], inputs[side]
        reached = "".join(letter for letter in own if letter in "".join(letters))
        terms = np.asarray(back.rounded(_einsum_of(letters, reached, others, back)))
        terms = np.expand_dims(terms, [axis for axis, letter in enumerate(own) if letter not in reached])
        shape = factors[side].shape
        return summed_to(shape, np.broadcast_to(terms, np.broadcast_shapes(shape, terms.shape)), back)

    has_diagonal = any(len(set(letters)) < len(letters) for letters in inputs)
    return trace.result(result, operands, pull if trace.is_taped(operands) and not has_diagonal else None)


# Generalised ufuncs, by name.
PRODUCTS: dict[str, Callable[..., Any]] = {
    "matmul": _matmul,
    "vecdot": lambda trace, a, b, axis=-1: np.sum(np.conj(a) * b, axis),
    "matvec": lambda trace, a, b: (a @ b[..., None])[..., 0],
    "vecmat": lambda trace, a, b: (np.conj(a)[..., None, :] @ b)[..., 0, :],
}
FUNCTION_RULES[np.einsum] = _einsum
