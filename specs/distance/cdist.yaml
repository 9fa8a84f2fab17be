op: cdist
doc: >
  The distance from each row of x, [..., M, D], to each row of y, [..., N, D], as [..., M, N]: the vector_norm of
  order p >= 0 of their difference. The leading axes broadcast. It stays accurate for points that are close together
  and far from the origin, which |x|² + |y|² - 2x·y does not. At a kink, such as a distance of 0, any subgradient
  is right, and NaN is not.
inputs:
  x: {grad: true, alias: x1}
  y: {grad: true, alias: x2}
attrs:
  p: {type: float, default: 2, try: [1, inf, 3, 0, 0.5]}
reference: distance.py:cdist
accuracy:
  terms: x.shape[-1]
  grad_terms: x.shape[-1] + out.size / max(min(x.shape[-2], y.shape[-2]), 1)
cases:
  - name: points
    inputs: {x: [m, d], y: [n, d]}
    extents: {m: [0, 257], n: [0, 257], d: [0, 8193]}
    where: m * n * d <= 2**18
  - {name: batches, inputs: {x: [2, 4, 5], y: [2, 3, 5]}}
  - {name: broadcast_batches, inputs: {x: [2, 1, 4, 5], y: [3, 2, 5]}}
  - name: shared_points  # Past 25 rows, libraries turn to a product of matrices.
    inputs: {x: [27, 6], y: [4, 6]}
    make: distance.py:shared_points
errors:
  - {name: unequal_widths, inputs: {x: [3, 4], y: [3, 5]}}
  - {name: unequal_batches, inputs: {x: [2, 3, 4], y: [3, 3, 4]}}
  - {name: rank_1, inputs: {x: [4], y: [3, 4]}}
  - {name: negative_order, inputs: {x: [3, 4], y: [2, 4]}, attrs: {p: -1}}
bench:
  - {name: codebook, inputs: {x: [256, 64], y: [256, 64]}}
