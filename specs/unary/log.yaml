op: log
extends: _unary.yaml
doc: The natural logarithm of x. It is -inf at 0 and NaN below, where a complex x has its cut, as in sqrt.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: numpy:log
