op: abs
extends: _exact.yaml
doc: >
  The magnitude of x, which is real if x is complex. The most negative integer wraps to itself. At 0, any slope
  in [-1, 1] is right.
accuracy: {exact_if_complex: false}
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
reference: numpy:abs
