op: hardsigmoid
extends: ../unary/_unary.yaml
doc: >
  0 up to -3, 1 from 3 up, and x / 6 + 1/2 between them. NaN stays NaN. At -3 and 3, any slope in [0, 1/6] is
  right.
reference: activation.py:hardsigmoid
