op: quantize
extends: _quantisation.yaml
doc: >
  x / scale, rounded with ties to even, plus zero_point, and clamped to int8. scale and zero_point are scalars, or
  vectors along axis. Where the quotient is within rounding of a midpoint, either neighbour is right, unless scale
  is a power of two, which makes it exact. NaN is unspecified.
outputs:
  out: {dtype: int8}
reference: quantisation.py:quantize
cases:
  - name: ties
    inputs: {x: [3, 2, 67], scale: {value: [1, 1, 2]}, zero_point: {value: [0, -3, 5]}}
    attrs: {axis: 0}
    values: {only: [halves]}
  - name: ties_per_tensor
    inputs: {x: [67], scale: {value: 1}, zero_point: {value: 1}}
    values: {only: [halves]}
  - name: saturated
    inputs: {x: {value: [-6e4, -129, -128, 127, 128, 256, 6e4]}, scale: {value: 2e-5}, zero_point: {value: -3}}
