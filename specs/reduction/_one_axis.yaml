inputs: {x: {}}
attrs:
  axis: {type: int, default: null, try: [-1, 0, 1], alias: dim}
  keepdims: {type: bool, default: false, alias: keepdim}
accuracy: {terms: "x.size / max(out.size, 1)"}
cases:
  - {name: any_axis, inputs: {x: [..., n]}, where: "x.ndim > 1 or axis in (None, -1, 0)"}
  - {name: inner_axis, inputs: {x: [2, k]}, attrs: {axis: -1}}
  - {name: outer_axis, inputs: {x: [m, 3]}, attrs: {axis: 0}}
  - {name: middle_axis, inputs: {x: [2, 3, 33, 17]}, sweep: {axis: [1, -2]}}
  - {name: rank_0, inputs: {x: []}, attrs: {axis: null}}
errors:
  - {name: axis_out_of_range, inputs: {x: [2, 3]}, sweep: {axis: [2, -3]}}
