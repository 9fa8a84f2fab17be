op: slice
extends: _movement.yaml
doc: >
  x[start:stop:step] along axis, as in Python: a negative bound counts from the end, one out of range is
  clamped, and a negative step runs backwards.
attrs:
  axis: {type: int, try: [-1, 0], alias: dim}
  start: {type: int, try: [1, -3]}
  stop: {type: int, try: [2 ** 31, -1], alias: end}
  step: {type: int, default: 1, try: [3]}
reference: movement.py:slice_along
cases:
  - name: any_shape
    inputs: {x: [..., n]}
  - name: each_bound
    inputs: {x: [2, 7, 3]}
    attrs: {axis: 1}
    sweep: {start: [0, -9, 5, 9], stop: [0, -9, 4, 7], step: [1, 2, -1, -2]}
errors:
  - {name: zero_step, inputs: {x: [3, 4]}, attrs: {step: 0}}
  - {name: axis_out_of_range, inputs: {x: [3, 4]}, sweep: {axis: [2, -3]}}
