op: copy_
extends: ../movement/_exact.yaml
doc: >
  Overwrites x with src, which is broadcast to the shape of x and converted to its dtype as the op cast does: to
  the nearest float, by dropping the fraction for an integer, and as src != 0 for bool. NaN and values out of range
  are unspecified in an integer dtype. Each may have any layout, and they share no memory. The case's dtype is
  that of x, and the result is x itself.
elementwise: true
inputs:
  x: {alias: [tensor, dst]}
  src: {dtype: [{like: x}, float32, float16, bfloat16, float64, int64, uint8, bool]}
outputs:
  out: {is: x}
reference: assignment.py:copy_
cases:
  - name: same_shape
    inputs: {x: [..., n], src: [..., n]}
  - name: broadcast
    inputs: {x: [b, m, n], src: {shape: [m, 1], dtype: [{like: x}, float32]}}
    extents: {b: [0, 65], m: [0, 257], n: [0, 1025]}
    values: {only: normal}
  - {name: one_row, inputs: {x: [5, 5], src: [5]}}
  - {name: from_scalar, inputs: {x: [3, 11], src: []}}
  # A copy between layouts goes tile by tile once both sides are long.
  - name: from_transposed
    inputs: {x: [67, 133], src: {shape: [67, 133], strides: [1, 67], dtype: [{like: x}, float32]}}
  - name: into_transposed
    inputs: {x: {shape: [67, 133], strides: [1, 67]}, src: {shape: [67, 133], dtype: [{like: x}, float32]}}
  - name: ties
    inputs: {x: [1025], src: {shape: [1025], dtype: [float32, float64]}}
    values: {only: midpoints}
    dtypes: [float16, bfloat16, float32]
  - name: wide_integers
    inputs: {x: [65], src: {shape: [65], dtype: [int64, int32]}}
    values: {only: large}
    dtypes: [float32, float64, int32, int64]
errors:
  - {name: does_not_broadcast, inputs: {x: [2, 3], src: [3, 2]}}
  - {name: src_larger, inputs: {x: [1, 3], src: [2, 3]}}
bench:
  - {name: narrowing, inputs: {x: [2048, 4096], src: {shape: [2048, 4096], dtype: float32}}}
  - {name: transposing, inputs: {x: [2048, 2048], src: {shape: [2048, 2048], strides: [1, 2048]}}}
