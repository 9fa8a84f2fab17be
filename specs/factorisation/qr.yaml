op: qr
extends: _matrices.yaml
doc: >
  q with orthonormal columns and upper triangular r, with q @ r = x, for x of shape [..., m, n] and of any rank. With
  k = min(m, n), they are [..., m, k] and [..., k, n] if mode is reduced, and [..., m, m] and [..., m, n] if it is
  complete. Below its diagonal r is exactly 0. The sign or phase of each column of q is free. Gradients are checked
  where the first k columns of x are independent, for a loss that depends neither on those signs nor on the columns
  of q past k, whose cotangents are 0.
attrs:
  mode: {type: str, default: reduced, choices: [reduced, complete]}
outputs: [q, r]
reference: factors.py:qr
canonical: factors.py:with_positive_diagonal
properties: factors.py:is_qr
extents: {m: [0, 129]}
cases:
  - {name: stacks, inputs: {x: [..., m, n]}}
  - {name: tall, inputs: {x: [2, 19, 6]}}
  - {name: wide, inputs: {x: [2, 6, 19]}}
  - {name: ill_conditioned, inputs: {x: [2, 12, 9]}, make: "matrices.py:ill_conditioned"}
  - {name: dependent_columns, inputs: {x: [3, 7, 5]}, make: "matrices.py:with_dependent_columns"}
  - {name: nearly_triangular, inputs: {x: [3, 6, 6]}, make: "matrices.py:nearly_triangular"}
bench:
  - {name: panel, inputs: {x: [512, 128]}}
