extends: _predicate.yaml
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
accuracy: {exact: true}  # So complex infinities are sent too.
make: logic.py:half_special
