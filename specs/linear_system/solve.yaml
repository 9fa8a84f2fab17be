op: solve
extends: _square.yaml
doc: >
  The solution of x @ out = y, for nonsingular x of shape [..., n, n] and y of shape [..., n, k]. The leading axes
  broadcast. y is a vector only if it has rank 1, and the result is then [..., n]. The result for a singular x is
  not checked. Any backward-stable method passes, such as elimination with partial pivoting.
inputs:
  y: {grad: true, special: false, alias: B}
reference: systems.py:solve
formula: systems.py:solve_as_lapack
make: matrices.py:well_conditioned
extents: {k: [0, 129]}
cases:
  - {name: stacks, inputs: {x: [..., n, n], y: [..., n, k]}}
  - {name: needs_pivoting, inputs: {x: [4, 6, 6], y: [4, 6, 2]}, make: "matrices.py:with_small_pivots"}
  - {name: ill_conditioned, inputs: {x: [2, 9, 9], y: [2, 9, 3]}, make: "matrices.py:ill_conditioned"}
  - {name: vector, inputs: {x: [7, 7], y: [7]}}
  - {name: stack_by_vector, inputs: {x: [2, 3, 5, 5], y: [5]}}
  - {name: stack_by_matrix, inputs: {x: [3, 5, 5], y: [5, 2]}}
  - {name: matrix_by_stack, inputs: {x: [5, 5], y: [3, 5, 2]}}
  - {name: broadcast_stacks, inputs: {x: [2, 1, 5, 5], y: [3, 5, 4]}}
errors:
  - {name: not_square, inputs: {x: [3, 4], y: [3, 2]}}
  - {name: rows_differ, inputs: {x: [3, 3], y: [4, 2]}}
  - {name: stack_extents, inputs: {x: [2, 4, 4], y: [3, 4, 2]}}
  - {name: rank_1, inputs: {x: [3], y: [3]}}
bench:
  - {name: many_small, inputs: {x: [256, 32, 32], y: [256, 32, 8]}}
