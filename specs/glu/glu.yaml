op: glu
doc: The first half of x along axis, times the sigmoid of the second half.
inputs:
  x: {grad: true, alias: input}
attrs:
  axis: {type: int, default: -1, alias: dim}
reference: glu.py:glu
accuracy: {terms: 1}
cases:
  - name: any_width
    inputs: {x: [..., 2 * n]}
  - name: first_axis
    inputs: {x: [2 * m, k]}
    sweep: {axis: [0, -2]}
  - name: middle_axis
    inputs: {x: [2, 2 * c, 3, 4]}
    extents: {c: [0, 65]}
    attrs: {axis: 1}
  - {name: default_axis, inputs: {x: [5, 20]}}
  - {name: each_axis, inputs: {x: [6, 20]}, sweep: {axis: [-1, 0, 1]}}
  - {name: zero_size, inputs: {x: [5, 0, 20]}, sweep: {axis: [-1, 1]}}
  - {name: saturated_gates, inputs: {x: {value: [[1.5, -2, 1000, -1000]]}}}
errors:
  - {name: axis_out_of_range, inputs: {x: [1, 2, 3]}, sweep: {axis: [256, 3, -4]}, raises: ValueError}
  - {name: rank_0, inputs: {x: []}, raises: ValueError}
  - {name: odd_extent, inputs: {x: [4, 3]}, raises: ValueError}
  - {name: odd_and_empty, inputs: {x: [0, 3]}, raises: ValueError}
  - {name: integer_input, inputs: {x: {shape: [10, 18], dtype: int32}}, sweep: {axis: [-1, 256]}, raises: TypeError}
bench:
  - {name: feed_forward, inputs: {x: [1024, 4096]}}
