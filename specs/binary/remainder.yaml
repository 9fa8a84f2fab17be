op: remainder
extends: _modulo.yaml
doc: >
  What is left of x after floor division by y, broadcast. It has the sign of y, and is exact however large
  the quotient. Integer division by zero is unspecified, may trap, and is never sent.
reference: division.py:remainder
grad_reference: division.py:remainder_grad  # The jumps can lie too close together for a numeric one.
