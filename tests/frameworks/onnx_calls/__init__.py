"""ONNX nodes as calls of optest's ops.

A translator takes the node's expected first output, then its inputs and attributes. A node with an input or
an attribute that the translator does not name has no counterpart in the catalogue.
"""

import inspect

from onnx import helper

from optest._base.dtypes import DEFAULT_DTYPES

from . import arithmetic, layers, movement
from .terms import NoCounterpart, needs

TRANSLATORS = arithmetic.TRANSLATORS | layers.TRANSLATORS | movement.TRANSLATORS


def translate(node, inputs, outputs):
    arrays = [array for array in (*inputs, *outputs) if array is not None]
    needs(all(array.dtype.name in DEFAULT_DTYPES for array in arrays))
    attrs = {attr.name: helper.get_attribute_value(attr) for attr in node.attribute}
    attrs = {name: value.decode() if isinstance(value, bytes) else value for name, value in attrs.items()}
    expected = outputs if node.op_type in ("Split", "TopK", "Unique") else outputs[0]
    translator = TRANSLATORS[node.op_type]
    try:
        inspect.signature(translator).bind(expected, *inputs, **attrs)
    except TypeError as error:
        raise NoCounterpart(error) from None
    return translator(expected, *inputs, **attrs)
