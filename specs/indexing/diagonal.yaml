op: diagonal
extends: ../movement/_movement.yaml
doc: >
  The elements of x whose place on axis2, less their place on axis1, is offset. Those two axes go, and the diagonal
  becomes the last axis of the result. It is empty if offset lies outside the matrices.
attrs:
  offset: {type: int, default: 0, try: [1, -2]}
  axis1: {type: int, default: -2, alias: dim1}
  axis2: {type: int, default: -1, alias: dim2}
reference: indexing.py:diagonal
cases:
  - name: stacks
    inputs: {x: [..., m, n]}
    extents: {...: [0, 1025], m: [0, 8193], n: [0, 8193]}
  - {name: each_offset, inputs: {x: [35, 40]}, sweep: {offset: [5, 6, 39, 40, 1000, -1, -34, -35, -1000]}}
  - {name: each_pair, inputs: {x: [4, 2, 5, 3]}, attrs: {offset: 1}, sweep: {axis1: [0, 3], axis2: [1, -2]}}
errors:
  - {name: vector, inputs: {x: [4]}}
  - {name: one_axis_twice, inputs: {x: [4, 4]}, attrs: {axis1: 1, axis2: -1}}
  - {name: axis_out_of_range, inputs: {x: [4, 4]}, attrs: {axis1: 0}, sweep: {axis2: [2, -3]}}
