op: mish
extends: ../unary/_unary.yaml
doc: >
  x times tanh(log(1 + exp(x))), accurate far below 0. At -inf it may be 0 (the limit) or NaN (the product).
reference: activation.py:mish
