op: orthogonal_
extends: _fill.yaml
doc: >
  Fills x, seen as a matrix [first extent, the rest], with gain times a matrix whose rows or columns, whichever
  are fewer, are orthonormal. Every such matrix is equally likely.
random: true
attrs:
  gain: {type: float, default: 1, try: [0.4, 1.7]}
properties: structures.py:orthogonal_
cases:
  - {name: any, inputs: {x: [m, n]}, extents: {m: [0, 8193], n: [0, 8193]}}
  - {name: wide, inputs: {x: [3, 4]}}
  - {name: tall, inputs: {x: [4, 3]}}
  - {name: rank_4, inputs: {x: [20, 2, 3, 4]}}
  - {name: flat_rank_4, inputs: {x: [2, 3, 4, 5]}}
  - {name: small, inputs: {x: [10, 5]}, attrs: {gain: 0.4}}
  - {name: square, inputs: {x: [128, 128]}}
errors:
  - {name: rank_1, inputs: {x: [5]}}
  - {name: integer_tensor, inputs: {x: {shape: [4, 5], dtype: int32}}, raises: TypeError}
