op: solve_triangular
extends: _square.yaml
doc: >
  The solution of T @ out = y, or of out @ T = y if not left. T is the upper or the lower triangle of x, whose shape
  is [..., n, n]; y is [..., n, k], or [..., k, n] if not left, and the leading axes broadcast. With unitriangular,
  T has ones on its diagonal. The rest of x may hold anything: it is not read, and its gradient is 0.
inputs:
  y: {grad: true, special: false, alias: B}
attrs:
  upper: {type: bool, try: [false, true]}
  left: {type: bool, default: true}
  unitriangular: {type: bool, default: false}
reference: systems.py:solve_triangular
formula: systems.py:solve_triangular_as_lapack
make: matrices.py:with_tame_triangles
extents: {k: [0, 129]}
cases:
  - {name: stacks, inputs: {x: [..., n, n], y: [..., n, k]}, attrs: {left: true}}
  - name: from_the_right
    inputs: {x: [2, n, n], y: [2, k, n]}
    attrs: {left: false}
    extents: {n: [0, 33], k: [0, 33]}
  - {name: broadcast_stacks, inputs: {x: [2, 1, 5, 5], y: [3, 5, 5]}}
  - {name: matrix_by_stack, inputs: {x: [6, 6], y: [3, 6, 6]}}
errors:
  - {name: not_square, inputs: {x: [3, 4], y: [3, 2]}}
  - {name: rows_differ, inputs: {x: [3, 3], y: [4, 3]}}
  - {name: columns_differ, inputs: {x: [3, 3], y: [3, 4]}, attrs: {left: false}}
  - {name: vector, inputs: {x: [3, 3], y: [3]}, may_accept: true}
bench:
  - {name: chunks, inputs: {x: [64, 64, 64], y: [64, 64, 64]}, attrs: {upper: false}}
