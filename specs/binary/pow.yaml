op: pow
extends: _differentiable.yaml
doc: >
  x to the power y, broadcast, with the special cases of C's pow; 1 to the power NaN may be 1 or NaN.
  Integers wrap. A negative integer power is unspecified, may be refused, and is never sent.
  A complex power is exp(y log(x)), so of 0 it may be NaN, and is unspecified unless the real part of y is above 0.
reference: power.py:power
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
make: power.py:with_natural_exponents
cases:
  # One negative base leaves no gradient to judge in the exponent that it shares with others.
  - name: positive_bases
    inputs: {x: {shape: [3, 1, 5], range: [0.1, 4]}, y: [2, 1, 4, 1]}
    dtypes: [float16, bfloat16, float32, float64]
