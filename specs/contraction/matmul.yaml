op: matmul
doc: >
  The matrix product over the last two axes; the others broadcast. A vector counts as a row on the left and a
  column on the right, and that axis is dropped from the result. Integers wrap.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
inputs:
  x: {grad: true, alias: input}
  y: {grad: true, alias: other}
reference: products.py:matmul
accuracy:
  terms: x.shape[-1]
  exact_sums: true
  grad_terms: out.size * x.shape[-1] / max(min(x.size, y.size), 1)
cases:
  - name: stacks
    inputs: {x: [..., m, k], y: [..., k, n]}
    extents: {...: [0, 1025], m: [0, 8193], n: [0, 8193]}
  - name: several_tiles
    inputs: {x: [t + 2, t + 5], y: [t + 5, t]}
    extents: {t: [65, 129]}
    values: {only: [normal, integers, nan_last]}
  - {name: whole_tiles, inputs: {x: [64, 128], y: [128, 32]}}
  - {name: broadcast_stacks, inputs: {x: [2, 1, 3, 5], y: [4, 5, 2]}}
  - {name: stack_by_matrix, inputs: {x: [2, 3, 5], y: [5, 4]}}
  - {name: matrix_by_stack, inputs: {x: [3, 5], y: [2, 5, 4]}}
  - {name: stack_by_vector, inputs: {x: [2, 3, 9], y: [9]}}
  - {name: vector_by_stack, inputs: {x: [9], y: [2, 9, 4]}}
  - {name: matrix_by_vector, inputs: {x: [17, 33], y: [33]}}
  - {name: vector_by_matrix, inputs: {x: [33], y: [33, 17]}}
  - {name: vectors, inputs: {x: [65], y: [65]}}
errors:
  - {name: inner_extents, inputs: {x: [3, 4], y: [5, 2]}}
  - {name: inner_extent_of_one, inputs: {x: [3, 1], y: [5, 2]}}
  - {name: stack_extents, inputs: {x: [2, 3, 4], y: [3, 4, 2]}}
  - {name: rank_0, inputs: {x: [], y: [3]}}
bench:
  - {name: projection, inputs: {x: [1024, 1024], y: [1024, 1024]}}
  - {name: heads, inputs: {x: [16, 512, 64], y: [16, 64, 512]}}
