op: dequantize
extends: _quantisation.yaml
doc: >
  (x - zero_point) * scale, in the dtype of scale; the difference does not wrap. scale and zero_point are scalars,
  or vectors along axis. zero_point has the dtype of x, and is 0 if that is floating.
inputs:
  x: {dtype: int8}
reference: quantisation.py:dequantize
accuracy: {exact: true}
values: {only: [normal, same_sign, negative, wide, large, zero_one]}
cases:
  - name: four_bits
    inputs:
      x: {shape: [2, c, 9], dtype: [int4, uint4]}
      scale: [c]
      zero_point: {shape: [c], dtype: {like: x}}
    attrs: {axis: 1}
    extents: {c: [0, 1025]}
  - name: small_floats
    inputs:
      x: {shape: [2, c, 9], dtype: [float8_e4m3fn, float8_e5m2, float4_e2m1fn]}
      scale: [c]
      zero_point: {shape: [c], value: 0, dtype: {like: x}}
    attrs: {axis: 1}
    extents: {c: [0, 1025]}
  - name: every_value_of_e4m3
    inputs: {x: {shape: [257], dtype: float8_e4m3fn}, scale: [], zero_point: {value: 0, dtype: float8_e4m3fn}}
    values: {only: nonfinite}
  - name: every_value_of_e5m2
    inputs: {x: {shape: [257], dtype: float8_e5m2}, scale: [], zero_point: {value: 0, dtype: float8_e5m2}}
    values: {only: nonfinite}
  - name: every_value_of_e2m1
    inputs: {x: {shape: [17], dtype: float4_e2m1fn}, scale: [], zero_point: {value: 0, dtype: float4_e2m1fn}}
    values: {only: wide}
  - name: every_value_of_int4
    inputs: {x: {shape: [17], dtype: int4}, scale: [], zero_point: {shape: [], dtype: int4}}
    values: {only: wide}
  - name: every_value_of_uint4
    inputs: {x: {shape: [17], dtype: uint4}, scale: [], zero_point: {shape: [], dtype: uint4}}
    values: {only: wide}
