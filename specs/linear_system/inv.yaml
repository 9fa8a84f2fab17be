op: inv
extends: _square.yaml
doc: >
  The inverse of each nonsingular matrix in x, of shape [..., n, n]. The result for a singular one is not checked.
reference: systems.py:inv
formula: systems.py:inv_as_lapack
make: matrices.py:well_conditioned
cases:
  - {name: stacks, inputs: {x: [..., n, n]}}
  - {name: needs_pivoting, inputs: {x: [4, 6, 6]}, make: "matrices.py:with_small_pivots"}
  - {name: ill_conditioned, inputs: {x: [2, 9, 9]}, make: "matrices.py:ill_conditioned"}
errors:
  - {name: not_square, inputs: {x: [3, 4]}}
  - {name: rank_1, inputs: {x: [3]}}
bench:
  - {name: many_small, inputs: {x: [256, 32, 32]}}
