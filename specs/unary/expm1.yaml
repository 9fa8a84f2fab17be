op: expm1
extends: _unary.yaml
doc: exp(x) - 1, accurate near 0.
reference: numpy:expm1
