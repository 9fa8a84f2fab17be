op: dirac_
extends: _fill.yaml
doc: >
  Fills a convolution's weight [out, in, kernel...] so that each group passes its inputs through: 1 at the
  kernel's centre (the upper one if the extent is even) where the two channels match, and 0 elsewhere.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
attrs:
  groups: {type: int, default: 1, try: [2, 3]}
reference: patterns.py:dirac_
accuracy: {exact: true}
extents: {m: [0, 300], i: [0, 300], k: [0, 300], h: [1, 9], d: [1, 9]}
cases:
  - {name: rank_4, inputs: {x: [m * groups, i, h, k]}, sweep: {groups: [1, 2, 3]}}
  - {name: rank_3, inputs: {x: [m * groups, i, k]}, sweep: {groups: [1, 2, 3]}}
  - {name: rank_5, inputs: {x: [m * groups, i, d, h, k]}, sweep: {groups: [1, 2, 3]}}
  - {name: two_groups, inputs: {x: [10, 5, 20]}, attrs: {groups: 2}}
  - {name: half, inputs: {x: [5, 5, 1024, 512]}, attrs: {groups: 1}, dtypes: [float16], values: {only: normal}}
errors:
  - {name: rank_2, inputs: {x: [5, 5]}}
  - {name: rank_6, inputs: {x: [2, 3, 2, 3, 2, 3]}}
  - {name: bad_groups, inputs: {x: [5, 4, 3]}, sweep: {groups: [2, 0]}}
