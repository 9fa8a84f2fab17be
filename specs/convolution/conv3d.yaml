op: conv3d
extends: _convolution.yaml
doc: >
  Cross-correlation of [N, C, D, H, W] with weight, [outputs, C / groups, depth, height, width], plus bias.
  padding adds zeros on both sides. "same" needs stride 1 and keeps D, H and W, with an odd zero at the end.
  padding_end, if given, is the count of zeros after each axis, and padding then only of those before it.
  auto_pad stands for both, with any stride: it adds the fewest zeros that give ceil(extent / stride) outputs, half
  on each side, with an odd one at the end if "same_upper" and at the start if "same_lower".
  weight is finite, since kernels may skip the padding or multiply it.
attrs:
  stride: {try: [2, [3, 1, 2]]}
  padding: {type: [int, ints, str], try: [[1, 0, 2], same]}
  dilation: {try: [[2, 1, 2]]}
  padding_end: {type: [int, ints], default: null}
  auto_pad: {type: str, default: null}
reference: convolution.py:conv
accuracy: {terms: "prod(weight.shape[1:]) + 1"}
where: padding != "same" or stride == 1
extents: {b: [0, 9], c: [1, 65], o: [1, 33], d: [1, 9], h: [1, 9], w: [1, 129], kd: [1, 2], kh: [1, 2], kw: [1, 3]}
cases:
  - name: volumes
    inputs:
      x: [b, groups * c, d + 2 * kd - 2, h + kh - 1, w + 2 * kw - 2]
      weight: [groups * o, c, kd, kh, kw]
      bias: [groups * o]
  - name: geometry
    inputs: {x: [2, 2, 5, 4, 6], weight: [4, 2 // groups, 3, 2, 2], bias: [4]}
    sweep: {stride: [1, [2, 3, 1]], padding: [[2, 1, 0], same], dilation: [1, [1, 2, 3]]}
  - {name: cube, inputs: {x: [1, 8, 5, 6, 7], weight: [16, 8 // groups, 3, 3, 3], bias: [16]}, attrs: {padding: 1}}
  - {name: pointwise, inputs: {x: [2, 18, 2, 3, 5], weight: [10, 18 // groups, 1, 1, 1], bias: [10]}}
  - name: depthwise
    inputs: {x: [2, 3, 5, 4, 6], weight: [6, 1, 3, 1, 2], bias: [6]}
    attrs: {groups: 3}
  - name: uneven_padding
    inputs: &operands {x: [1, 2, 6, 5, 4], weight: [4, 2 // groups, 3, 2, 2], bias: [4]}
    attrs: {padding: [2, 0, 1], padding_end: [0, 1, 2]}
  - name: same_at_any_stride
    inputs: *operands
    attrs: {padding: 0, stride: [2, 2, 4]}
    sweep: {auto_pad: [same_upper, same_lower]}
errors:
  - {name: input_channels, inputs: {x: &volume [1, 4, 3, 3, 3], weight: [3, 3, 2, 2, 2]}}
  - {name: bias_length, inputs: {x: *volume, weight: &weight [4, 4, 2, 2, 2], bias: [3]}}
  - {name: uneven_groups, inputs: {x: *volume, weight: [4, 1, 2, 2, 2]}, attrs: {groups: 3}}
  - {name: zero_stride, inputs: {x: *volume, weight: *weight}, attrs: {stride: 0}}
  - {name: negative_padding, inputs: {x: [1, 4, 5, 5, 5], weight: *weight}, attrs: {padding: -1}}
  - {name: weight_rank, inputs: {x: *volume, weight: [4, 4]}}
  - {name: no_window, inputs: {x: *volume, weight: [2, 4, 5, 2, 2]}}
bench:
  - {name: video, inputs: {x: [1, 32, 8, 28, 28], weight: [64, 32, 3, 3, 3], bias: [64]}, attrs: {padding: 1}}
