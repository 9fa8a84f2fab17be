op: dequantize
extends: _quantisation.yaml
doc: >
  (x - zero_point) * scale, in the dtype of scale; the difference does not wrap. scale and zero_point are scalars,
  or vectors along axis.
inputs:
  x: {dtype: int8}
reference: quantisation.py:dequantize
accuracy: {exact: true}
values: {only: [normal, same_sign, negative, wide, large, zero_one]}
