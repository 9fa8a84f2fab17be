op: silu
extends: ../unary/_unary.yaml
doc: x times sigmoid(x). At -inf it may be 0 (the limit) or NaN (the product).
reference: activation.py:silu
alias: swish
