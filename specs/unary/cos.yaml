op: cos
extends: _unary.yaml
doc: The cosine of x, in radians.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: numpy:cos
