op: tile
extends: ../movement/_movement.yaml
doc: >
  Whole copies of x side by side, repetitions[i] of them along axis i. The shorter of repetitions and the shape of x
  is first filled out with leading ones. A count may be 0.
attrs:
  repetitions: {type: ints, try: [[2, 3], [2], [3, 1], [2, 1, 1, 2]], alias: [reps, dims]}
reference: rearrangement.py:tile
cases:
  - name: any_shape
    inputs: {x: [..., n]}
    extents: {...: [0, 8193], n: [0, 8193]}
  - name: many_copies
    inputs: {x: [2, 3]}
    attrs: {repetitions: [r, s]}
    extents: {r: [0, 8193], s: [0, 8193]}
    values: {only: [normal, same_sign, integers]}
  - {name: each_axis, inputs: {x: [2, 1, 3]}, sweep: {repetitions: [[1, 1, 1], [2, 4, 3], [1, 0, 2], []]}}
  - {name: scalar, inputs: {x: []}, sweep: {repetitions: [[3], [2, 2]]}}
errors:
  - {name: negative_count, inputs: {x: [2, 3]}, attrs: {repetitions: [2, -1]}}
