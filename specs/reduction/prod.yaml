op: prod
extends: _axes.yaml
doc: >
  The product of x over axis, or over all axes if it is None; 1 if empty. Integers and bools give int64,
  which wraps. The order is free, so only data whose partial products all stay in range is sent.
reference: product.py:prod
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool, complex64, complex128]
outputs:
  out: {integer_dtype: int64}
make: product.py:in_range
accuracy:
  # The sensitivity already grows as the root of the count, so the count would allow for it twice.
  terms: sqrt(x.size / max(out.size, 1))
