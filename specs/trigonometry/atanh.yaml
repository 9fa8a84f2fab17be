op: atanh
alias: arctanh
extends: ../unary/_unary.yaml
doc: The inverse of tanh, accurate near 0. It is ±inf at ±1 and NaN beyond.
reference: numpy:arctanh
make: domains.py:mostly_within_one
