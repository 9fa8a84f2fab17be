op: flip
extends: _movement.yaml
doc: x in reverse order along one axis, or along each of several.
attrs:
  axis: {type: [int, ints], try: [-1, 0, [0, -1]], alias: dims}
reference: movement.py:flip
where: x.ndim > 1 or axis in (-1, 0)
cases:
  - name: any_shape
    inputs: {x: [..., n]}
  - {name: each_axis, inputs: {x: [2, 3, 4, 5]}, sweep: {axis: [1, 2, 3, -4, [2, 1], [0, 1, 2, 3]]}}
errors:
  - {name: axis_out_of_range, inputs: {x: [3, 4]}, sweep: {axis: [2, -3]}}
  - {name: axis_twice, inputs: {x: [3, 4]}, attrs: {axis: [1, -1]}}
