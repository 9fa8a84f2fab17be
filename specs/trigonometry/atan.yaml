op: atan
alias: arctan
extends: ../unary/_unary.yaml
doc: The angle in [-π/2, π/2] whose tangent is x.
reference: numpy:arctan
