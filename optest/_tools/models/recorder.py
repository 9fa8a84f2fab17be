"""Watching the ops that a model calls. Only shapes, strides, dtypes and plain arguments are kept."""

import hashlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from optest._base.dtypes import DTYPES
from optest._base.layouts import own_geometry
from optest._libraries.torch_tensors import eagerly, name_of_dtype
from optest._libraries.trees import leaves
from optest._spec.catalogue import Catalogue
from optest._spec.limits import MAX_ELEMENTS
from optest._spec.model import Spec
from optest._tools.models import aten_arithmetic, aten_layers, aten_movement

_RULES = aten_arithmetic.RULES | aten_layers.RULES | aten_movement.RULES
# They allocate, or read one element to the host, and run no kernel.
_IDLE = {f"aten.{name}" for name in ("empty", "empty_like", "empty_strided", "new_empty")}
_IDLE |= {f"aten.{name}" for name in ("item", "is_nonzero", "_local_scalar_dense")}
_MOST_WHOLE = 1 << 20  # Elements of the inputs and outputs of a call whose reference is run on all of it.


@dataclass
class Recorded:
    """One call of a spec's op, however often it was made."""

    op: str
    entry: dict[str, Any]  # As a spec's file holds it.
    is_large: bool
    origins: Counter[str] = field(default_factory=Counter)  # How often each of PyTorch's ops stood for it.


def recorded(model: Callable[..., Any], inputs: Sequence[Any], keywords: Mapping[str, Any]) -> "Recorder":
    """Below autograd, an op such as attention arrives whole, before it is broken down."""
    with eagerly(), _Unfused(), torch._C._AutoDispatchBelowAutograd(), Recorder() as recorder:
        model(*inputs, **keywords)
    return recorder


class _Unfused(TorchFunctionMode):
    """While any such mode is on, PyTorch's transformer layers do not run as one private op."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return function(*args, **(kwargs or {}))


class Recorder(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: dict[str, Recorded] = {}
        self.uncovered: Counter[str] = Counter()
        self._catalogue = Catalogue()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = op(*args, **(kwargs or {})), str(op.overloadpacket)
        if found := self._as_case(op, _by_name(op, args, kwargs or {}), result):
            self.calls.setdefault(found.entry["name"], found).origins[name] += 1
        elif name not in _IDLE and (_writes(op) or not _is_view(result, [args, kwargs])):
            self.uncovered[name] += 1
        return result

    def _as_case(self, op: Any, arguments: dict[str, Any], result: Any) -> Recorded | None:
        name = op.overloadpacket.__name__ if op.namespace == "aten" else ""
        rule = _RULES.get(name) or _RULES.get(name.removesuffix("_"))
        tensors = [one for one in leaves([arguments, result]) if torch.is_tensor(one)]
        if not (rule and tensors and all(map(_is_ordinary, tensors))):
            return None
        try:
            use = rule(SimpleNamespace(**arguments, result=result))
        except AttributeError:  # Another overload.
            return None
        if not use:
            return None
        spec, outputs = self._catalogue[use[0]], [one for one in leaves(result) if torch.is_tensor(one)]
        if not (entry := _entry(spec, use[1], outputs[0].dtype)):
            return None
        taps = use[1]["weight"].shape[2:].numel() if spec.op.startswith("conv") else 0
        size = sum(one.numel() for one in tensors) + 4 * taps * outputs[0].numel()
        return Recorded(spec.op, entry, size > _MOST_WHOLE)


def _by_name(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    declared = op._schema.arguments
    defaults = {one.name: one.default_value for one in declared if one.has_default_value()}
    return defaults | dict(zip((one.name for one in declared), args, strict=False)) | dict(kwargs)


def _is_ordinary(tensor: torch.Tensor) -> bool:
    return tensor.layout == torch.strided and not tensor.is_nested and name_of_dtype(tensor.dtype) in DTYPES


def _writes(op: Any) -> bool:
    return op._schema.is_mutable and torch.Tag.inplace_view not in op.tags


def _is_view(result: Any, given: Any) -> bool:
    """Then no kernel has run, and what it does shows in the strides of later calls."""
    found, sources = ([one for one in leaves(tree) if torch.is_tensor(one)] for tree in (result, given))
    return bool(found) and all(any(torch._C._is_alias_of(one, other) for other in sources) for one in found)


def _entry(spec: Spec, given: dict[str, Any], of_result: torch.dtype) -> dict[str, Any] | None:
    """Operands of mixed dtypes have the one that they are promoted to."""
    inputs = {name: one for name, one in given.items() if name in spec.inputs and one is not None}
    attrs = {name: one for name, one in given.items() if name in spec.attrs}
    data = [one for name in inputs if not spec.inputs[name].dtype for one in leaves(inputs[name])]
    tensors = list(filter(torch.is_tensor, data))
    if (spec.inputs and not tensors) or any(map(torch.is_tensor, attrs.values())):
        return None
    is_promoted = of_result.is_floating_point and spec.op != "cast"
    dtype = of_result if is_promoted or not tensors else tensors[0].dtype
    if of_result == torch.bool and len(data) == 2:
        dtype = torch.result_type(*data)
    described = {name: _described(one, _has_own_dtype(spec, name, one)) for name, one in inputs.items()}
    sizes = [
        own_geometry(one.shape, one.stride(), 0).length for one in leaves(inputs) if torch.is_tensor(one)
    ]
    if name_of_dtype(dtype) not in spec.all_dtypes or sum(sizes) > MAX_ELEMENTS:
        return None
    entry = {"dtypes": [name_of_dtype(dtype)], "inputs": described} | ({"attrs": attrs} if attrs else {})
    digest = hashlib.sha256(repr((spec.op, entry)).encode()).hexdigest()[:8]
    shape = "x".join(map(str, tensors[0].shape)) or "scalar" if tensors else "vector"
    return {"name": f"traced_{shape}_{digest}", **entry}


def _has_own_dtype(spec: Spec, name: str, operand: Any) -> bool:
    return bool(spec.inputs[name].dtype) or (name == "mask" and operand.dtype == torch.bool)


def _described(operand: Any, has_own_dtype: bool) -> Any:
    if isinstance(operand, list):
        return {"items": [_described(one, has_own_dtype) for one in operand]}
    if not torch.is_tensor(operand):
        return {"value": operand}
    described: dict[str, Any] = {"shape": list(operand.shape)}
    if not operand.is_contiguous():
        described["strides"] = list(operand.stride())
    if has_own_dtype:
        described["dtype"] = name_of_dtype(operand.dtype)
    return described if len(described) > 1 else described["shape"]
