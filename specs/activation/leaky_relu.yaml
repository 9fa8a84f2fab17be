op: leaky_relu
extends: ../unary/_unary.yaml
doc: x above 0, and negative_slope times x elsewhere. At 0, any slope between the two is right.
reference: activation.py:leaky_relu
attrs:
  negative_slope: {type: float, default: 0.01, try: [1.7, -0.3]}
