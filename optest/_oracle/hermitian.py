"""Inputs that a spec calls `hermitian`. The reference reads their lower triangles, and a kernel need not."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from optest._base.dtypes import as_wide
from optest._base.operands import map_arrays, operand_name
from optest._spec.model import Spec


def on_lower_triangles(spec: Spec, gradients: Mapping[str, Any]) -> dict[str, Any]:
    """An element and its mirror image are one variable, whose gradient the two may share in any way."""
    return _changed(spec, gradients, lambda own: _lower(own) + np.triu(own, 1).mT.conj())


def made_hermitian(spec: Spec, tangents: Mapping[str, Any]) -> dict[str, Any]:
    return _changed(spec, tangents, lambda own: _lower(own) + np.tril(own, -1).mT.conj())


def _lower(matrices: np.ndarray) -> np.ndarray:
    return np.where(np.identity(matrices.shape[-1], bool), matrices.real, np.tril(matrices))


def _changed(spec: Spec, operands: Mapping[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    def if_square(array: np.ndarray) -> np.ndarray:
        is_square = array.ndim >= 2 and array.shape[-1] == array.shape[-2]
        return change(as_wide(array)).astype(array.dtype) if is_square else array

    return {
        name: map_arrays(if_square, one) if spec.inputs[operand_name(name)].hermitian else one
        for name, one in operands.items()
    }
