extends: _exact.yaml
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64]
make: division.py:without_zero_divisors
