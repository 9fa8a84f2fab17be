op: dequantize
extends: _quantising.yaml
doc: >
  (x - zero_point) * scale, in the dtype of scale; the difference does not wrap. scale and zero_point are scalars,
  or vectors along axis.
inputs:
  x: {dtype: [int8, uint8]}
  zero_point: {dtype: {like: x}}
reference: quantising.py:dequantize
accuracy: {exact: true}
values: {only: [normal, same_sign, negative, wide, large, zero_one]}
