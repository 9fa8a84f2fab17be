op: elu
extends: ../unary/_unary.yaml
doc: x above 0, and alpha (exp(x) - 1) elsewhere. At 0, any slope between alpha and 1 is right.
reference: activation.py:elu
attrs:
  alpha: {type: float, default: 1, try: [0.3, 1.7]}
