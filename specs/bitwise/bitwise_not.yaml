op: bitwise_not
alias: bitwise_invert
extends: ../unary/_unary.yaml
doc: x with every bit flipped, in two's complement. A bool is one bit.
reference: numpy:invert
dtypes: [int8, uint8, int32, int64, bool]
inputs:
  x: {grad: false}
errors:
  - {name: floating_input, inputs: {x: {shape: [3], dtype: float32}}, raises: TypeError}
