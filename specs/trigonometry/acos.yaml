op: acos
alias: arccos
extends: ../unary/_unary.yaml
doc: The angle in [0, π] whose cosine is x, and NaN outside [-1, 1].
reference: numpy:arccos
make: domains.py:mostly_within_one
