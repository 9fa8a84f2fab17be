op: det
extends: _square.yaml
doc: >
  The determinant of each matrix in x, from [..., n, n] to [...]. It is 1 for n = 0. The gradient is dout times the
  conjugate cofactors. It is due at singular matrices too, where det(x) times an inverse does not give it.
reference: systems.py:det
formula: systems.py:det_as_lapack
values: {only: [normal, same_sign, ties, halves]}
cases:
  # Past 17 rows, such data may take a determinant out of float32's range.
  - {name: stacks, inputs: {x: [..., n, n]}, extents: {n: [0, 17]}, make: "matrices.py:well_conditioned"}
  - {name: large, inputs: {x: [2, 65, 65]}, make: "matrices.py:of_moderate_volume"}
  - {name: needs_pivoting, inputs: {x: [4, 6, 6]}, make: "matrices.py:with_small_pivots"}
  - {name: singular, inputs: {x: [4, 5, 5]}, make: "matrices.py:singular"}
errors:
  - {name: not_square, inputs: {x: [3, 4]}}
  - {name: rank_1, inputs: {x: [3]}}
