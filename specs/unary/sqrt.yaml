op: sqrt
extends: _unary.yaml
doc: The square root of x, and NaN below 0.
reference: numpy:sqrt
