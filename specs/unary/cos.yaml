op: cos
extends: _unary.yaml
doc: The cosine of x, in radians.
reference: numpy:cos
