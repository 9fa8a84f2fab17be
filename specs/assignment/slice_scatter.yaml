op: slice_scatter
extends: ../movement/_movement.yaml
doc: >
  A copy of x with src in place of x[start:stop:step] along axis. The bounds are as in Python: null is that end of
  the axis, a negative one counts from the end, and one out of range is clamped. step is positive, and src has
  exactly the shape of the slice.
inputs:
  src: {grad: true}
attrs:
  axis: {type: int, default: 0, alias: dim}
  start: {type: int, default: null, try: [3]}
  stop: {type: int, default: null, alias: end}
  step: {type: int, default: 1, try: [3]}
reference: assignment.py:slice_scatter
cases:
  - name: last_axis
    inputs: {x: [..., (start or 0) + n * step + 2], src: [..., n]}
    attrs: {axis: -1, stop: -2}
  - name: first_axis
    inputs: {x: [2 * m + 2, d], src: [m + 1, d]}
    attrs: {start: 1, step: 2}
    extents: {m: [0, 1025], d: [0, 1025]}
  - name: each_spelling
    inputs: {x: [2, 7, 3], src: [2, 2, 3]}
    attrs: {axis: 1, step: 3}
    sweep: {start: [2, -5], stop: [6, -1, 7, 2 ** 63 - 1]}
  - {name: whole, inputs: {x: [4, 4], src: [4, 4]}, attrs: {axis: -2, step: 1}, sweep: {start: [null, 0, -9]}}
  - {name: nothing, inputs: {x: [5, 2], src: [0, 2]}, attrs: {stop: 2}, sweep: {start: [2, 4, 9]}}
errors:
  - {name: src_of_another_shape, inputs: {x: [5, 2], src: [3, 2]}, attrs: {start: 1, stop: 3}}
  - {name: zero_step, inputs: {x: [5, 2], src: [5, 2]}, attrs: {step: 0}}
  - {name: axis_out_of_range, inputs: {x: [5, 2], src: [5, 2]}, sweep: {axis: [2, -3]}}
bench:
  - {name: cache_update, inputs: {x: [4, 8, 1024, 128], src: [4, 8, 16, 128]}, attrs: {axis: 2, start: 512, stop: 528}}
