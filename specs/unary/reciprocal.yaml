op: reciprocal
extends: _unary.yaml
doc: 1 / x.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: numpy:reciprocal
