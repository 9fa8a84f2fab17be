inputs:
  x: {}
  scale: {range: [2 ** -8, 2 ** -3]}
  zero_point: {dtype: int8, special: false}
attrs:
  axis: {type: int, default: null}
cases:
  - name: per_tensor
    inputs: {x: [..., n], scale: [], zero_point: []}
  - name: per_axis
    inputs: {x: [2, c, 3], scale: [c], zero_point: [c]}
    attrs: {axis: 1}
  - name: each_axis
    inputs: {x: [4, 4, 4], scale: [4], zero_point: [4]}
    sweep: {axis: [0, 2, -1, -2]}
errors:
  - {name: scale_length, inputs: {x: [3, 4], scale: [3], zero_point: [3]}, attrs: {axis: 1}}
  - {name: axis_out_of_range, inputs: {x: [3, 3], scale: [3], zero_point: [3]}, sweep: {axis: [2, -3]}}
