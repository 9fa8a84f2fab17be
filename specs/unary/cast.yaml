op: cast
extends: _unary.yaml
doc: >
  x in another dtype. To a floating one it rounds to nearest, ties to even, at once or by way of float32 or
  float64, and overflows to infinity. To an integer one it drops the fraction; NaN and values out of range are
  unspecified. To bool it is x != 0. From complex to real it takes the real part. What rounds past the range of
  float8, infinity included, may saturate, or give NaN in e4m3fn and infinity in e5m2. float4 saturates, and NaN
  is unspecified in it. Between floating dtypes of 16 bits or more, the gradient is the cotangent.
dtypes: &all
  [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool,
   complex64, complex128, float8_e4m3fn, float8_e5m2, float4_e2m1fn, int4, uint4]
attrs:
  dtype: {type: dtype, try: *all}
outputs:
  out: {dtype: {like: dtype}}
reference: cast.py:cast
grad_reference: cast.py:cast_grad
accuracy: {exact: true}
cases:
  # Few elements lie on a tie or an edge of any one target, so each target gets many.
  - name: ties
    inputs: {x: [1025]}
    sweep: {dtype: *all}
    values: {only: midpoints}
    dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
  - name: magnitudes
    inputs: {x: [1025]}
    sweep: {dtype: *all}
    values: {only: wide}
  - name: every_turn
    inputs: {x: [2049]}
    sweep: {dtype: [float8_e4m3fn, float8_e5m2, float4_e2m1fn, int4, uint4]}
    make: cast.py:at_every_turn
    values: {only: normal}
    dtypes: [float16, bfloat16, float32, float64]
  - name: special_to_small
    inputs: {x: [65]}
    sweep: {dtype: [float8_e4m3fn, float8_e5m2, float4_e2m1fn]}
    values: {only: nonfinite}
    dtypes: [float16, bfloat16, float32, float64]
  - name: every_code
    inputs: {x: [257]}
    sweep: {dtype: *all}
    values: {only: nonfinite}
    dtypes: [float8_e4m3fn, float8_e5m2]
