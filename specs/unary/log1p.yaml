op: log1p
extends: _unary.yaml
doc: log(1 + x), accurate near 0. It is -inf at -1 and NaN below, where a complex x has its cut.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: unary.py:log1p
