op: selu
extends: ../unary/_unary.yaml
doc: >
  scale times x above 0, and scale alpha (exp(x) - 1) elsewhere, accurate near 0. scale is 1.0507009873554805
  and alpha is 1.6732632423543772. At 0, any slope between those of the two sides is right.
reference: activation.py:selu
