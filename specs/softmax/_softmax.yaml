inputs:
  x: {grad: true, alias: input}
attrs:
  axis: {type: int, default: -1, try: [0, -2], alias: dim}
accuracy: {terms: "x.shape[axis]"}
where: -x.ndim <= axis < x.ndim
cases:
  - name: rows
    inputs: {x: [..., n]}
  - name: middle_axis
    inputs: {x: [2, c, 2]}
    attrs: {axis: 1}
  - {name: each_axis, inputs: {x: [3, 5, 4, 9]}, sweep: {axis: [0, 1, 2, 3, -4]}}
errors:
  - {name: axis_out_of_range, inputs: {x: [3, 4]}, sweep: {axis: [2, -3]}}
  - {name: integer_input, inputs: {x: {shape: [3, 4], dtype: int32}}, raises: TypeError}
bench:
  - {name: attention_scores, inputs: {x: [16, 512, 512]}}
  - {name: vocabulary, inputs: {x: [128, 32000]}}
