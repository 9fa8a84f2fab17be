op: cast
extends: _unary.yaml
doc: >
  x in another dtype. To a floating one it rounds to nearest, ties to even, at once or by way of float32 or
  float64, and overflows to infinity. To an integer one it drops the fraction; NaN and values out of range are
  unspecified. To bool it is x != 0. Between floating dtypes, the gradient is the cotangent.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool]
attrs:
  dtype: {type: dtype, try: &targets [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool]}
outputs:
  out: {dtype: {like: dtype}}
reference: cast.py:cast
grad_reference: cast.py:cast_grad
accuracy: {exact: true}
cases:
  # Few elements lie on a tie or an edge of any one target, so each target gets many.
  - name: ties
    inputs: {x: [1025]}
    sweep: {dtype: *targets}
    values: {only: midpoints}
    dtypes: [float16, bfloat16, float32, float64]
  - name: magnitudes
    inputs: {x: [1025]}
    sweep: {dtype: *targets}
    values: {only: wide}
