op: cumsum
extends: _along_axis.yaml
doc: The running sum of x along axis. Integers and bools give int64, which wraps.
reference: scan.py:cumsum
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool, complex64, complex128]
outputs:
  out: {integer_dtype: int64}
accuracy: {exact_sums: true}
