op: exp2
extends: _unary.yaml
doc: 2 to the power x.
reference: numpy:exp2
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
