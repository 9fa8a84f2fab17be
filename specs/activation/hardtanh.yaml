op: hardtanh
extends: ../unary/_unary.yaml
doc: x, raised to min_val and lowered to max_val. NaN stays NaN. At a bound, any slope in [0, 1] is right.
reference: activation.py:hardtanh
attrs:
  min_val: {type: float, default: -1, try: [0, -2.5]}
  max_val: {type: float, default: 1, try: [6, 0.75]}
accuracy: {exact: true}
cases:
  - {name: below_zero, inputs: {x: [5, 13]}, attrs: {min_val: -1.5}, sweep: {max_val: [0, -0.25]}}
errors:
  - {name: reversed_bounds, inputs: {x: [3]}, attrs: {min_val: 1, max_val: -1}, may_accept: true}
