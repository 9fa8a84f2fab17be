op: sin
extends: _unary.yaml
doc: The sine of x, in radians.
reference: numpy:sin
