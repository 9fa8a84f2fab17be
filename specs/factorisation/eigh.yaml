op: eigh
extends: _matrices.yaml
doc: >
  The real eigenvalues [..., n] of Hermitian x, of shape [..., n, n], in ascending order, and orthonormal eigenvectors
  as the columns of [..., n, n]. Only the lower triangle of x is read, and the other may hold anything. Signs, phases
  and the basis for a repeated eigenvalue are free. Gradients are checked where the eigenvalues are distinct, for a
  loss that does not depend on those choices. An element of x and its mirror image are one variable, whose gradient
  the two may share in any way.
inputs:
  x: {hermitian: true}
outputs: [eigenvalues, eigenvectors]
reference: factors.py:eigh
canonical: factors.py:eigenprojections
properties: factors.py:is_eigh
make: matrices.py:hermitian
cases:
  - {name: stacks, inputs: {x: [..., n, n]}}
  - {name: repeated_and_zero, inputs: {x: [2, 8, 8]}, make: "matrices.py:with_repeated_eigenvalues"}
  - {name: ill_conditioned, inputs: {x: [2, 9, 9]}, make: "matrices.py:barely_positive_definite"}
  - {name: diagonal, inputs: {x: [2, 6, 6]}, make: "matrices.py:diagonal"}
  - {name: upper_triangle_unread, inputs: {x: [2, 7, 7]}, make: "matrices.py:hermitian_below"}
errors:
  - {name: not_square, inputs: {x: [3, 4]}}
bench:
  - {name: many_small, inputs: {x: [64, 32, 32]}}
