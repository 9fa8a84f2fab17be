op: tan
extends: ../unary/_unary.yaml
doc: The tangent of x, in radians.
reference: numpy:tan
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
