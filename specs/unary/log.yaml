op: log
extends: _unary.yaml
doc: The natural logarithm of x. It is -inf at 0 and NaN below.
reference: numpy:log
