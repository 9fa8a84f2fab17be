op: hypot
extends: ../binary/_differentiable.yaml
doc: >
  sqrt(x² + y²), broadcast, with no overflow or underflow on the way. It is inf if either is infinite, even
  beside a NaN. Where both are 0, any slope in [-1, 1] is right, and NaN is not.
reference: numpy:hypot
