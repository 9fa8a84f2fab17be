op: softplus
extends: ../unary/_unary.yaml
doc: log(1 + exp(x)). Above 20 it may be x itself, as in PyTorch.
reference: activation.py:softplus
