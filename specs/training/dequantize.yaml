op: dequantize
extends: _quantising.yaml
doc: >
  (x - zero_point) * scale, in the dtype of scale; the difference does not wrap. scale and zero_point are scalars,
  or vectors along axis.
inputs:
  x: {dtype: int8}
reference: quantising.py:dequantize
accuracy: {exact: true}
values: {only: [normal, same_sign, negative, wide, large, zero_one]}
