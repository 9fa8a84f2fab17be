extends: _convolution.yaml
attrs:
  stride: {try: [2, [3, 2]]}
  padding: {try: [1, [0, 2]]}
  dilation: {try: [2, [1, 2]]}
extents: {b: [0, 257], c: [1, 1025], o: [1, 65], h: [1, 65], w: [1, 4097], kh: [1, 3], kw: [1, 4]}
errors:
  - {name: input_channels, inputs: {x: &image [1, 4, 5, 5], weight: [3, 3, 2, 2]}}
  - {name: bias_length, inputs: {x: *image, weight: &weight [4, 4, 2, 2], bias: [3]}}
  - {name: uneven_groups, inputs: {x: *image, weight: [4, 1, 2, 2]}, attrs: {groups: 3}}
  - {name: zero_stride, inputs: {x: *image, weight: *weight}, attrs: {stride: 0}}
  - {name: negative_padding, inputs: {x: *image, weight: *weight}, attrs: {padding: -1}}
  - {name: weight_rank, inputs: {x: *image, weight: [4, 4]}}
