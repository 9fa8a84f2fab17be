op: lgamma
alias: gammaln
extends: ../unary/_unary.yaml
doc: >
  log|Γ(x)|, for negative x too. It is inf at 0, at the negative whole numbers and at inf. At -inf it may be inf
  (C), -inf or NaN.
reference: gamma.py:lgamma
formula: gamma.py:formula
grad_reference: gamma.py:lgamma_grad
