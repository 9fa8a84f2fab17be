op: tanh
extends: _unary.yaml
doc: The hyperbolic tangent of x.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: numpy:tanh
