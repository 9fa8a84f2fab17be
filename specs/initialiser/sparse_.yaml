op: sparse_
alias: sparse
extends: _fill.yaml
doc: >
  Fills a matrix from a normal distribution with mean 0, then zeroes ceil(sparsity·rows) random rows of each
  column. The product is taken in floating point, so 0.07 of 100 rows is 8.
random: true
attrs:
  sparsity: {type: float, try: [0.3, 0, 0.07, 1]}
  std: {type: float, default: 0.01, try: [1.5]}
properties: structures.py:sparse_
cases:
  - {name: any, inputs: {x: [m, n]}, extents: {m: [0, 8193], n: [0, 8193]}}
  - {name: hundred_rows, inputs: {x: [100, 50]}, sweep: {sparsity: [0.1, 0.5, 0.9, 0.07]}}
  - {name: large, inputs: {x: [400, 330]}, attrs: {sparsity: 0.1}}
errors:
  - {name: rank_3, inputs: {x: [100, 50, 3]}}
  - {name: integer_tensor, inputs: {x: {shape: [4, 5], dtype: int32}}, raises: TypeError}
