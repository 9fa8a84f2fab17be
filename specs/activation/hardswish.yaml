op: hardswish
extends: ../unary/_unary.yaml
doc: >
  0 up to -3, x from 3 up, and x (x + 3) / 6 between them. At -inf it may be 0 (the limit) or NaN (the
  product). At -3 and 3, any slope between those of the two sides is right.
reference: activation.py:hardswish
