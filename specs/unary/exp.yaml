op: exp
extends: _unary.yaml
doc: e to the power x.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: numpy:exp
