extends: _image.yaml
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  weight: {grad: true, special: false}
  bias: {grad: true, optional: true}
attrs:
  stride: {type: [int, ints], default: 1, try: [2, [3, 2]]}
  padding: {type: [int, ints], default: 0, try: [1, [0, 2]]}
  dilation: {type: [int, ints], default: 1, try: [2, [1, 2]]}
  groups: {type: int, default: 1, try: [2]}
accuracy:
  exact_sums: true
  grad_terms: max(out.shape[1] * prod(weight.shape[2:]), out.size / out.shape[1])
extents: {b: [0, 257], c: [1, 1025], o: [1, 65], h: [1, 65], w: [1, 4097], kh: [1, 3], kw: [1, 4]}
errors:
  - {name: input_channels, inputs: {x: &image [1, 4, 5, 5], weight: [3, 3, 2, 2]}}
  - {name: bias_length, inputs: {x: *image, weight: &weight [4, 4, 2, 2], bias: [3]}}
  - {name: uneven_groups, inputs: {x: *image, weight: [4, 1, 2, 2]}, attrs: {groups: 3}}
  - {name: zero_stride, inputs: {x: *image, weight: *weight}, attrs: {stride: 0}}
  - {name: negative_padding, inputs: {x: *image, weight: *weight}, attrs: {padding: -1}}
  - {name: weight_rank, inputs: {x: *image, weight: [4, 4]}}
