extends: _one_axis.yaml
inputs:
  x: {grad: true}
attrs:
  axis: {type: [int, ints], try: [-1, 0, 1, [-1, 0]]}
cases:
  - {name: several_axes, inputs: {x: [2, 3, 4, 5]}, sweep: {axis: [[1, 2], [0, 2], [3, -3, 0], [0, 1, 2, 3], [2]]}}
errors:
  - {name: axis_repeated, inputs: {x: [2, 3]}, sweep: {axis: [[0, 0], [1, -1]]}}
