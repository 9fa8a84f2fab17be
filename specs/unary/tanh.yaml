op: tanh
extends: _unary.yaml
doc: The hyperbolic tangent of x.
reference: numpy:tanh
accuracy: {grad_floor: 1}  # 1 - out² cancels once it saturates.
