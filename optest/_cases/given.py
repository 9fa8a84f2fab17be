"""A case made of a caller's own arrays."""

from typing import Any

import numpy as np

from optest._base.dtypes import dtype_name, is_float
from optest._base.layouts import OWN
from optest._base.operands import arrays_of
from optest._cases.case import Case
from optest._cases.outlines import shapes_of
from optest._cases.recipe import COTANGENT, infer_extents
from optest._spec.model import Spec


def given_case(spec: Spec, inputs: dict[str, Any], attrs: dict[str, Any]) -> Case:
    arrays = {name: list(arrays_of({name: operand}).values()) for name, operand in inputs.items()}
    # The case's dtype is that of the inputs that declare none, or else of any floating one, or of an attr.
    dtypes = [array.dtype for name, own in arrays.items() if not spec.inputs[name].dtype for array in own]
    dtypes += [array.dtype for own in arrays.values() for array in own if is_float(array.dtype)]
    dtypes += [value for value in attrs.values() if isinstance(value, np.dtype) and not arrays]
    dtype = dtype_name(dtypes[0] if dtypes else np.dtype(spec.dtypes[0]))
    case_id, extents = f"{spec.op}/given/{dtype}", infer_extents(spec, shapes_of(inputs))
    layouts = dict.fromkeys([*inputs, COTANGENT], OWN)
    return Case(spec, case_id, dtype, 0, inputs, attrs, extents=extents, layouts=layouts, is_alone=True)
