op: softshrink
extends: ../unary/_unary.yaml
doc: >
  x - lambd above lambd, x + lambd below -lambd, and 0 between them. NaN stays NaN. lambd must not be negative.
  At ±lambd, any slope in [0, 1] is right.
reference: activation.py:softshrink
attrs:
  lambd: {type: float, default: 0.5, try: [0.3, 2]}
cases:
  # With no zeros, at which the two kinks meet and kernels give a slope of 0.
  - {name: no_gap, inputs: {x: [5, 13]}, attrs: {lambd: 0}, values: {only: [normal, wide]}}
  # Nearly every result must be rounded, which shows whether a kernel truncates.
  - {name: narrow_gap, inputs: {x: [64, 128]}, attrs: {lambd: 0.01}, values: {only: normal}}
errors:
  - {name: negative_lambd, inputs: {x: [3]}, attrs: {lambd: -0.5}}
