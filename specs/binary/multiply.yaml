op: multiply
extends: _exact.yaml
doc: x times y, broadcast. Integers wrap; for bools it is x and y.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool, complex64, complex128]
reference: numpy:multiply
accuracy: {exact_if_complex: false}
