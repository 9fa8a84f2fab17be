op: not_equal
extends: _near.yaml
doc: x != y, broadcast. It is true if either is NaN, and -0 equals 0.
reference: numpy:not_equal
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool, complex64, complex128]
accuracy: {exact: true}  # So complex infinities are sent too.
