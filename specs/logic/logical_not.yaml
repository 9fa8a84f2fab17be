op: logical_not
extends: _predicate.yaml
doc: Whether x is false, as a bool. A number is true unless it is 0 or -0, so NaN is true.
reference: numpy:logical_not
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool]
make: logic.py:half_false
