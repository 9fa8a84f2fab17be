op: transpose
extends: _movement.yaml
alias: permute_dims
doc: x with its axes reordered, so that axis i of the result is axis perm[i] of x.
attrs:
  perm: {type: ints, try: [[0, 2, 3, 1], [0, 3, 1, 2], [0, 1, 3, 2], [0, 2, 1, 3], [3, 2, 1, 0]], alias: axes}
reference: movement.py:transpose
cases:
  - name: rank_4
    inputs: {x: [b, c, m, n]}
    extents: {b: [0, 65], c: [0, 1025], m: [0, 1025]}
  - {name: several_tiles, inputs: {x: [67, 133]}, sweep: {perm: [[1, 0], [0, 1]]}}
  - {name: cube, inputs: {x: [3, 3, 3]}, sweep: {perm: [[1, 2, 0], [2, 0, 1], [1, 0, 2], [-1, 0, -2]]}}
  - {name: rank_6, inputs: {x: [2, 3, 1, 4, 2, 3]}, attrs: {perm: [4, 0, 5, 2, 1, 3]}}
  - {name: vector, inputs: {x: [5]}, attrs: {perm: [0]}}
  - {name: scalar, inputs: {x: []}, attrs: {perm: []}}
errors:
  - {name: no_permutation, inputs: {x: [3, 4]}, sweep: {perm: [[0, 0], [0, 2], [0], [0, 1, 2]]}}
