op: conv2d
extends: _convolution.yaml
doc: >
  Cross-correlation of [N, C, H, W] with weight, [outputs, C / groups, height, width], plus bias.
  padding adds zeros on both sides. "same" needs stride 1 and keeps H and W, with an odd zero at the end.
  weight is finite, since kernels may skip the padding or multiply it.
attrs:
  padding: {type: [int, ints, str], try: [1, [0, 2], same]}
reference: convolution.py:conv2d
accuracy: {terms: "prod(weight.shape[1:]) + 1"}
where: padding != "same" or stride == 1
cases:
  - name: images
    inputs:
      x: [b, groups * c, h + 2 * kh - 2, w + 2 * kw - 2]
      weight: [groups * o, c, kh, kw]
      bias: [groups * o]
  - name: geometry
    inputs: {x: [2, 4, 5, 8], weight: [6, 4 // groups, 3, 2], bias: [6]}
    sweep: {stride: [1, [2, 3]], padding: [0, [2, 1], same], dilation: [1, [2, 3]], groups: [1, 2]}
  - {name: pointwise, inputs: {x: [2, 18, 5, 7], weight: [10, 18 // groups, 1, 1], bias: [10]}}
  - {name: three_by_three, inputs: {x: [1, 16, 10, 13], weight: [32, 16 // groups, 3, 3], bias: [32]}}
  - name: depthwise
    inputs: {x: [2, 5, 7, 9], weight: [5, 1, 3, 3], bias: [5]}
    attrs: {groups: 5}
  - name: kernel_beyond_image
    inputs: {x: [2, 2, 2, 3], weight: [4, 2 // groups, 7, 6], bias: [4]}
    attrs: {dilation: 1}
    sweep: {padding: [3, same]}
errors:
  - {name: no_window, inputs: {x: [1, 2, 3, 3], weight: [2, 2, 5, 2]}}
  - name: same_with_stride
    inputs: {x: [1, 2, 5, 5], weight: [2, 2, 3, 3]}
    attrs: {padding: same, stride: 2}
    may_accept: true  # ONNX, JAX and Paddle define it.
