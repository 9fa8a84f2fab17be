inputs:
  x: {grad: true}
attrs:
  axis: {type: int, default: -1, try: [0, 1, -2], alias: dim}
accuracy: {terms: "x.shape[axis]"}
cases:
  - {name: any_axis, inputs: {x: [..., n]}, where: -x.ndim <= axis < x.ndim}
  - {name: outer_axis, inputs: {x: [m, 2]}, attrs: {axis: 0}}
  - {name: middle_axis, inputs: {x: [2, 3, 33, 17]}, sweep: {axis: [1, -2]}}
errors:
  - {name: axis_out_of_range, inputs: {x: [2, 3]}, sweep: {axis: [2, -3]}}
