extends: _axes.yaml
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool]
accuracy: {exact: true, grad_terms: 1}
where: x.size > 0 or (axis in (-1, 0, 1) and x.shape[axis] > 0)
errors:
  # The Array API standard leaves this open, and ONNX gives an infinity.
  - {name: nothing_to_choose, inputs: {x: [3, 0]}, sweep: {axis: [null, 1]}, may_accept: true}
