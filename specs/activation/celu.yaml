op: celu
extends: ../unary/_unary.yaml
doc: x above 0, and alpha (exp(x / alpha) - 1) elsewhere.
reference: activation.py:celu
attrs:
  alpha: {type: float, default: 1, try: [0.3, 1.7]}
errors:
  - {name: zero_alpha, inputs: {x: [3]}, attrs: {alpha: 0}}
