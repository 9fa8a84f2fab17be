op: sigmoid
extends: ../unary/_unary.yaml
doc: 1 / (1 + exp(-x)).
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: activation.py:sigmoid
