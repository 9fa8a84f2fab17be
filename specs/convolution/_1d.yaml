extends: _convolution.yaml
attrs:
  stride: {try: [2, [3]]}
  padding: {try: [2]}
  dilation: {try: [2]}
extents: {b: [0, 65], c: [1, 257], o: [1, 65], n: [1, 4097], k: [1, 5]}
errors:
  - {name: input_channels, inputs: {x: &signal [1, 4, 5], weight: [3, 3, 2]}}
  - {name: bias_length, inputs: {x: *signal, weight: &weight [4, 4, 2], bias: [3]}}
  - {name: uneven_groups, inputs: {x: *signal, weight: [4, 1, 2]}, attrs: {groups: 3}}
  - {name: zero_stride, inputs: {x: *signal, weight: *weight}, attrs: {stride: 0}}
  - {name: negative_padding, inputs: {x: *signal, weight: *weight}, attrs: {padding: -1}}
  - {name: weight_rank, inputs: {x: *signal, weight: [4, 4]}}
