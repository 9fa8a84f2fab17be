op: divide
extends: _differentiable.yaml
doc: >
  x / y, broadcast. It need not be rounded just once, so x times 1 / y is right too. Complex operands stay three
  binades below the largest value, above which Smith's method, the usual one, overflows.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: numpy:divide
make: division.py:below_the_top
