op: sum
extends: _axes.yaml
doc: >
  The sum of x over axis, or over all axes if it is None; 0 if empty. Integers and bools give int64, which
  wraps.
reference: reduction.py:total
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool, complex64, complex128]
outputs:
  out: {integer_dtype: int64}
accuracy: {exact_sums: true, grad_terms: 1}
bench:
  - {name: rows, inputs: {x: [4096, 1024]}, attrs: {axis: -1}}
  - {name: columns, inputs: {x: [4096, 1024]}, attrs: {axis: 0}}
