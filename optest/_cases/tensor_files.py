"""Operands as named tensors in safetensors files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from optest._base.dtypes import DTYPES, bits_of, is_complex, is_storage
from optest._base.errors import UsageError
from optest._base.operands import Ragged, arrays_of

INPUTS, EXPECTED = "inputs.safetensors", "expected.safetensors"
# What follows an operand's name in the name of a tensor.
LENGTHS, COTANGENT, GRADIENT, CHANGED = ".lengths", ".cotangent", ".grad", ".after"
BUDGET, UNSPECIFIED, ALTERNATIVE = ".budget", ".unspecified", ".or"

Tensors = dict[str, np.ndarray]

_ITEM = re.compile(r"(.+)\[\d+\]")
_DTYPES = {record.code: record.host for record in DTYPES.values()}


def outputs_file(call: int) -> str:
    return f"outputs-{call}.safetensors" if call else "outputs.safetensors"


def flattened(operands: Mapping[str, Any], suffix: str = "") -> Tensors:
    """`x`, `xs[0]` for an item of a list, and `x.lengths` beside a ragged `x`."""
    tensors = {label + suffix: array for label, array in arrays_of(operands).items()}
    for name, operand in operands.items():
        if isinstance(operand, Ragged):
            tensors[name + suffix + LENGTHS] = np.array(operand.lengths, np.int64)
    return tensors


def gathered(tensors: Tensors, suffix: str = "") -> dict[str, Any]:
    """The operands that `flattened` stored with this suffix."""
    operands: dict[str, Any] = {}
    for label in (key.removesuffix(suffix) for key in tensors if key.endswith(suffix)):
        if "." in label:
            continue
        if item := _ITEM.fullmatch(label):
            items = operands[item[1]] = []
            while (key := f"{item[1]}[{len(items)}]{suffix}") in tensors:
                items.append(tensors[key])
        elif (lengths := tensors.get(label + suffix + LENGTHS)) is not None:
            operands[label] = Ragged(tensors[label + suffix], np.nan_to_num(lengths.reshape(-1)))
        else:
            operands[label] = tensors[label + suffix]
    return operands


def write_tensors(path: Path, tensors: Tensors) -> None:
    path.write_bytes(safetensors.numpy.save({key: _carried(one) for key, one in tensors.items()}))


def _is_nibble(dtype: np.dtype) -> bool:
    return is_storage(dtype) and bits_of(dtype) == 4


def _carried(array: np.ndarray) -> np.ndarray:
    """The format lacks complex128, and 4-bit types with one element to a byte."""
    array = np.array(array, order="C")
    if is_complex(array.dtype):
        return np.stack([array.real, array.imag], -1)
    return array.view(np.uint8) if _is_nibble(array.dtype) else array


def _restored(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """What is not in the form that carries this dtype stays as it is, to be reported."""
    if is_complex(dtype) and array.dtype == np.finfo(dtype).dtype and array.shape[-1:] == (2,):
        return array.view(dtype)[..., 0]
    return np.asarray(array & 15).view(dtype) if _is_nibble(dtype) and array.dtype == np.uint8 else array


def read_tensors(path: Path, dtypes: Mapping[str, np.dtype] = {}) -> Tensors:
    """`dtypes` holds those that are due, by name. The library's own NumPy reader lacks bfloat16."""
    try:
        entries = safetensors.deserialize(path.read_bytes())
    except (OSError, safetensors.SafetensorError) as error:
        raise UsageError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    for key, entry in entries:
        if entry["dtype"] not in _DTYPES:
            raise UsageError(f"{path}: {key} has the dtype {entry['dtype']}, which optest does not know")
    arrays = {key: np.frombuffer(e["data"], _DTYPES[e["dtype"]]).reshape(e["shape"]) for key, e in entries}
    return {key: _restored(array, dtypes.get(key, array.dtype)) for key, array in arrays.items()}
