op: silu
extends: ../unary/_unary.yaml
doc: x times sigmoid(x). At -inf it may be 0 (the limit) or NaN (the product).
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: activation.py:silu
alias: swish
