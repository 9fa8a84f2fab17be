op: equal
extends: _comparison.yaml
doc: x == y, broadcast. NaN equals nothing, and -0 equals 0.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool, complex64, complex128]
reference: numpy:equal
accuracy: {exact: true}  # So complex infinities are sent too.
cases:
  # On most data nothing is equal, and so a kernel that reads the wrong element looks right.
  - {name: often_equal, inputs: {x: [3, j], y: [3, j]}, extents: {j: [2, 1025]}, values: {only: [ties, zero_one]}}
