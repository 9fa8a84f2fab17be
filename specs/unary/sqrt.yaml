op: sqrt
extends: _unary.yaml
doc: The square root of x, and NaN below 0. If x is complex, the cut is there, and a zero's sign picks the side.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: numpy:sqrt
