op: sigmoid
extends: ../unary/_unary.yaml
doc: 1 / (1 + exp(-x)).
reference: activation.py:sigmoid
