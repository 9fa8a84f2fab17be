op: log1p
extends: _unary.yaml
doc: log(1 + x), accurate near 0. It is -inf at -1 and NaN below.
reference: numpy:log1p
