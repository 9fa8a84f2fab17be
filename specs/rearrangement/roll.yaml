op: roll
extends: ../movement/_movement.yaml
doc: >
  x with its elements moved shift places up along axis; those that pass the end come in at the start. A shift may be
  negative, or longer than the axis. Several axes take one shift for all, or one each. With a null axis, x is rolled as
  if flat in row-major order, and keeps its shape.
attrs:
  shift: {type: [int, ints], try: [1, -2, 37], alias: shifts}
  axis: {type: [int, ints], default: null, try: [-1, 0], alias: dims}
reference: rearrangement.py:roll
cases:
  - name: any_shape
    inputs: {x: [..., n]}
  - {name: each_shift, inputs: {x: [2, 7, 3]}, attrs: {axis: 1}, sweep: {shift: [0, 7, -7, 6, -23, 2 ** 31 + 2]}}
  - {name: several_axes, inputs: {x: [3, 4, 5]}, sweep: {shift: [[1, -2], 2], axis: [[0, 2], [-1, 1]]}}
  - {name: scalar, inputs: {x: []}, attrs: {axis: null}}
errors:
  - {name: axis_out_of_range, inputs: {x: [3, 4]}, sweep: {axis: [2, -3]}}
  - {name: unequal_counts, inputs: {x: [3, 4, 5]}, attrs: {shift: [1, 2], axis: [0, 1, 2]}}
bench:
  - {name: shifted_windows, inputs: {x: [8, 56, 56, 96]}, attrs: {shift: [-3, -3], axis: [1, 2]}}
