op: erfinv
extends: ../unary/_unary.yaml
doc: The inverse of erf, accurate near 0. It is ±inf at ±1 and NaN beyond.
reference: scipy.special:erfinv
make: ../trigonometry/domains.py:mostly_within_one
