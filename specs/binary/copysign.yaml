op: copysign
extends: _differentiable.yaml
doc: >
  The magnitude of x with the sign bit of y, broadcast, so a y of -0 counts as negative, and a NaN as its bit
  says. The gradient of y is 0. At an x of 0, any slope in [-1, 1] is right.
reference: numpy:copysign
accuracy: {exact: true}
cases:
  - {name: signed_zeros, inputs: {x: [65], y: [65]}, values: {only: zero_one}}
