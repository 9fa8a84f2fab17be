op: atan2
alias: arctan2
extends: ../binary/_differentiable.yaml
doc: >
  The angle in [-π, π] whose tangent is x / y, broadcast. As in C, the first input is the ordinate, and the
  signs of both pick the quadrant, those of zeros and infinities too: atan2(-0, -1) is -π, and atan2(0, -0) is
  π.
reference: numpy:arctan2
cases:
  - {name: on_the_axes, inputs: {x: [257], y: [257]}, values: {only: [zero_one, nonfinite]}}
