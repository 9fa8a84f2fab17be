op: round
extends: _step.yaml
doc: The nearest whole number, and the even one at a tie, for each part. The gradient is 0, at the steps too.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
reference: unary.py:round_half_even
