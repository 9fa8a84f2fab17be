op: square
extends: _exact.yaml
doc: x times x. Integers wrap.
reference: numpy:square
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
accuracy: {exact_if_complex: false}
