op: expm1
extends: _unary.yaml
doc: exp(x) - 1, accurate near 0.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: numpy:expm1
