op: cholesky
extends: _matrices.yaml
doc: >
  For Hermitian positive definite x of shape [..., n, n], the lower triangular L with a real positive diagonal and
  L @ Lᴴ = x; or Lᴴ, with upper. The rest of the result is 0. Without upper, only the lower triangle of x is read,
  and the other may hold anything. With upper, x is Hermitian, so either may be read. An element and its mirror
  image are one variable: the gradient may be Hermitian, as PyTorch's is, or lie all on one triangle. The result
  for a matrix that is not positive definite is not checked.
inputs:
  x: {hermitian: true}
attrs:
  upper: {type: bool, default: false}
reference: factors.py:cholesky
formula: factors.py:cholesky_as_lapack
make: matrices.py:positive_definite
extents: {n: [0, 129]}
cases:
  - {name: stacks, inputs: {x: [..., n, n]}}
  - {name: ill_conditioned, inputs: {x: [2, 9, 9]}, make: "matrices.py:barely_positive_definite"}
  - name: upper_triangle_unread
    inputs: {x: [2, 7, 7]}
    attrs: {upper: false}
    make: matrices.py:positive_definite_below
errors:
  - {name: not_square, inputs: {x: [3, 4]}}
bench:
  - {name: many_small, inputs: {x: [256, 32, 32]}}
