op: rsqrt
extends: _unary.yaml
doc: 1 / sqrt(x), and NaN below 0. At -0 either infinity is right.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: unary.py:rsqrt
