op: fmod
extends: _modulo.yaml
doc: >
  What is left of x after division by y that rounds towards 0, broadcast. It has the sign of x, and is exact
  however large the quotient. Integer division by zero is unspecified, may trap, and is never sent.
reference: division.py:fmod
grad_reference: division.py:fmod_grad  # The jumps can lie too close together for a numeric one.
