op: negative
extends: _exact.yaml
doc: Minus x. Integers wrap.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
reference: numpy:negative
