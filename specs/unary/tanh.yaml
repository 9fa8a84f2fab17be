op: tanh
extends: _unary.yaml
doc: The hyperbolic tangent of x.
reference: numpy:tanh
