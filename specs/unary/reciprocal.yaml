op: reciprocal
extends: _unary.yaml
doc: 1 / x.
reference: numpy:reciprocal
