"""Small ONNX graphs, written as nested calls."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 28  # The newest that the tables were written for.
# ONNX Runtime has kernels for these under an earlier opset only.
_EARLIER_OPSETS = {
    "RandomUniformLike": 21,
    "RandomNormalLike": 21,
    "Bernoulli": 21,
    "Multinomial": 21,
    "RoiAlign": 21,
    "QuantizeLinear": 25,
    "DequantizeLinear": 25,
}


@dataclass(eq=False)
class Constant:
    array: np.ndarray


@dataclass(eq=False)
class Node:
    """An operator on arrays (which are fed), constants, other nodes' outputs or None."""

    operator: str
    inputs: tuple[Any, ...]
    attrs: dict[str, Any]
    outputs: list["Output"] = field(default_factory=list)


@dataclass(eq=False)
class Output:
    node: Node


def several(count: int, operator: str, *inputs: Any, **attrs: Any) -> tuple[Output, ...]:
    made = Node(operator, inputs, attrs)
    made.outputs = [Output(made) for _ in range(count)]
    return tuple(made.outputs)


def node(operator: str, *inputs: Any, **attrs: Any) -> Output:
    return several(1, operator, *inputs, **attrs)[0]


def ints(values: Any) -> Constant:
    return Constant(np.array(values, np.int64))


def full(shape: Sequence[int], value: float, dtype: np.dtype) -> Constant:
    return Constant(np.full(shape, value, dtype))


def type_code(dtype: np.dtype) -> int:
    return helper.np_dtype_to_tensor_dtype(dtype)


def build(outputs: Sequence[Output], opset: int) -> tuple[bytes, dict[str, np.ndarray]]:
    """The model that computes these outputs, and the arrays to feed it."""
    graph, feeds = onnx.GraphProto(name="case"), {}
    names: dict[int, str] = {id(None): ""}

    def new_name(value: Any) -> str:
        return names.setdefault(id(value), f"v{len(names)}")

    def name_of(value: Any) -> str:
        if id(value) in names:
            return names[id(value)]
        if isinstance(value, Output):
            made = value.node
            inputs, results = list(map(name_of, made.inputs)), list(map(new_name, made.outputs))
            graph.node.append(helper.make_node(made.operator, inputs, results, **made.attrs))
        elif isinstance(value, Constant):
            graph.initializer.append(numpy_helper.from_array(value.array, new_name(value)))
        else:
            feeds[new_name(value)] = value
            graph.input.append(
                helper.make_tensor_value_info(new_name(value), type_code(value.dtype), value.shape)
            )
        return names[id(value)]

    graph.output.extend([helper.make_empty_tensor_value_info(name_of(output)) for output in outputs])
    opset = min(min(opset, _EARLIER_OPSETS.get(each.op_type, opset)) for each in graph.node)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", opset)])
    return model.SerializeToString(), feeds
