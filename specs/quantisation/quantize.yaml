op: quantize
extends: _quantisation.yaml
doc: >
  x / scale, rounded with ties to even, plus zero_point, and clamped to the finite range of its dtype, which is
  the result's. A floating zero_point is 0. scale and zero_point are scalars, or vectors along axis. Where the
  quotient is within rounding of a midpoint, either neighbour is right, unless scale is a power of two, which
  makes it exact. NaN is unspecified.
outputs:
  out: {dtype: {like: zero_point}}
reference: quantisation.py:quantize
accuracy: {exact: true}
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
  - name: four_bits
    inputs: {x: [2, c, 9], scale: {shape: [c], range: [0.1, 1]}, zero_point: {shape: [c], dtype: [int4, uint4]}}
    attrs: {axis: 1}
    extents: {c: [0, 1025]}
    values: &few {only: [normal, wide, large, nonfinite]}
  - name: small_floats
    inputs:
      x: [2, c, 9]
      scale: {shape: [c], range: [2 ** -8, 1]}
      zero_point: {shape: [c], value: 0, dtype: [float8_e4m3fn, float8_e5m2, float4_e2m1fn]}
    attrs: {axis: 1}
    extents: {c: [0, 1025]}
    values: *few
  - name: every_turn_of_e4m3
    inputs: {x: [2049], scale: {value: 0.5}, zero_point: {value: 0, dtype: float8_e4m3fn}}
    make: quantisation.py:at_every_turn
    values: {only: normal}
  - name: every_turn_of_e5m2
    inputs: {x: [2049], scale: {value: 0.5}, zero_point: {value: 0, dtype: float8_e5m2}}
    make: quantisation.py:at_every_turn
    values: {only: normal}
  - name: every_turn_of_e2m1
    inputs: {x: [129], scale: {value: 0.5}, zero_point: {value: 0, dtype: float4_e2m1fn}}
    make: quantisation.py:at_every_turn
    values: {only: normal}
  - name: every_turn_of_int4
    inputs: {x: [129], scale: {value: 0.5}, zero_point: {value: -1, dtype: int4}}
    make: quantisation.py:at_every_turn
    values: {only: normal}
  - name: every_turn_of_uint4
    inputs: {x: [257], scale: {value: 0.5}, zero_point: {value: 5, dtype: uint4}}
    make: quantisation.py:at_every_turn
    values: {only: normal}
