op: cummax
extends: _along_axis.yaml
doc: >
  The running maximum of x along axis, and the place along axis, at or before each, that it came from. From a NaN
  on, it is NaN, and the place is that of a NaN. Any of several tied places is right, and they may share the
  cotangent in any way.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool]
outputs:
  values: {}
  indices: {dtype: int64}
reference: running_maximum.py:cummax
properties: running_maximum.py:indices_name_values
accuracy: {exact: true}
cases:
  # On random data, the maximum soon stops changing.
  - name: climbing
    inputs: {x: [2, k]}
    attrs: {axis: -1}
    extents: {k: [2, 8193]}
    make: running_maximum.py:climbing
