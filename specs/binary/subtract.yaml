op: subtract
extends: _exact.yaml
doc: x - y, broadcast. Integers wrap.
reference: numpy:subtract
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
