op: log2
extends: _unary.yaml
doc: The logarithm of x to base 2. It is -inf at 0 and NaN below, where a complex x has its cut.
reference: numpy:log2
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
