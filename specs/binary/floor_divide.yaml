op: floor_divide
extends: _binary.yaml
doc: >
  x / y rounded down, broadcast. For floats, both Python's x // y and the floor of the rounded quotient are
  right; they differ just under whole quotients and at infinities. Integers wrap. Integer division by zero is
  unspecified, may trap, and is never sent.
reference: division.py:floor_divide
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64]
make: division.py:without_zero_divisors
accuracy: {exact: abs(x / y) < 64}  # Past that, two roundings can move a quotient by a half.
