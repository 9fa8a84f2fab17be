op: log_sigmoid
extends: ../unary/_unary.yaml
doc: log(sigmoid(x)), accurate on both sides of 0.
reference: activation.py:log_sigmoid
