op: broadcast_to
extends: _movement.yaml
doc: x repeated along its axes of extent 1, and along new leading axes, to fill shape.
attrs:
  shape: {type: ints}
reference: movement.py:broadcast_to
cases:
  - name: new_and_inner_axes
    inputs: {x: [m, 1, n]}
    attrs: {shape: [b, m, r, n]}
    extents: {b: [0, 8193], m: [0, 257], r: [0, 8193], n: [0, 1025]}
  - name: last_axis
    inputs: {x: [3, 1]}
    attrs: {shape: [3, t]}
    extents: {t: [0, null]}
  - {name: scalar, inputs: {x: []}, sweep: {shape: [[], [1], [2, 3]]}}
  - {name: same_shape, inputs: {x: [3, 3]}, sweep: {shape: [[3, 3], [1, 3, 3], [3, 3, 3]]}}
errors:
  - {name: does_not_fit, inputs: {x: [2, 3]}, sweep: {shape: [[4, 3], [1, 3], [3], [2, 3, 1]]}}
