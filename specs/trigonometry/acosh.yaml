op: acosh
alias: arccosh
extends: ../unary/_unary.yaml
doc: The inverse of cosh that is not negative, and NaN below 1. It is finite up to the largest x.
reference: numpy:arccosh
make: domains.py:mostly_above_one
