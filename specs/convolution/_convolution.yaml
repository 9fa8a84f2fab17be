extends: _image.yaml
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  weight: {grad: true, special: false}
  bias: {grad: true, optional: true}
attrs:
  stride: {type: [int, ints], default: 1}
  padding: {type: [int, ints], default: 0}
  dilation: {type: [int, ints], default: 1}
  groups: {type: int, default: 1, try: [2]}
accuracy:
  exact_sums: true
  grad_terms: max(out.shape[1] * prod(weight.shape[2:]), out.size / out.shape[1])
