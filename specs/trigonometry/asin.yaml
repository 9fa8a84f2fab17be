op: asin
alias: arcsin
extends: ../unary/_unary.yaml
doc: The angle in [-π/2, π/2] whose sine is x, and NaN outside [-1, 1].
reference: numpy:arcsin
make: domains.py:mostly_within_one
