op: svd
extends: _matrices.yaml
doc: >
  u with orthonormal columns, vh with orthonormal rows, and real s, descending and not negative, with
  u[..., :k] @ diag(s) @ vh[..., :k, :] = x, for x of shape [..., m, n] and of any rank, and k = min(m, n). s is
  [..., k]. u and vh are [..., m, m] and [..., n, n] with full_matrices, and otherwise [..., m, k] and [..., k, n].
  Signs, phases and the basis for a repeated or zero singular value are free. Gradients are checked where s is distinct
  and positive, for a loss that depends neither on those choices nor on the vectors past k, whose cotangents are 0.
attrs:
  full_matrices: {type: bool, default: true}
outputs: [u, s, vh]
reference: factors.py:svd
canonical: factors.py:singular_projections
properties: factors.py:is_svd
extents: {m: [0, 65]}
cases:
  - {name: stacks, inputs: {x: [..., m, n]}}
  - {name: tall, inputs: {x: [2, 19, 6]}}
  - {name: wide, inputs: {x: [2, 6, 19]}}
  - {name: ill_conditioned, inputs: {x: [2, 12, 9]}, make: "matrices.py:ill_conditioned"}
  - {name: dependent_columns, inputs: {x: [3, 7, 5]}, make: "matrices.py:with_dependent_columns"}
  - {name: repeated_and_zero, inputs: {x: [2, 6, 8]}, make: "matrices.py:with_repeated_singular_values"}
bench:
  - {name: many_small, inputs: {x: [64, 32, 32]}}
