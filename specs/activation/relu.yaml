op: relu
extends: ../unary/_unary.yaml
doc: max(x, 0). NaN stays NaN. At 0, any slope in [0, 1] is right.
reference: activation.py:relu
accuracy: {exact: true}
