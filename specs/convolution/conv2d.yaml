op: conv2d
extends: _2d.yaml
doc: >
  Cross-correlation of [N, C, H, W] with weight, [outputs, C / groups, height, width], plus bias.
  padding adds zeros on both sides. "same" needs stride 1 and keeps H and W, with an odd zero at the end.
  padding_end, if given, is the count of zeros after each axis, and padding then only of those before it.
  auto_pad stands for both, with any stride: it adds the fewest zeros that give ceil(extent / stride) outputs, half
  on each side, with an odd one at the end if "same_upper" and at the start if "same_lower".
  weight is finite, since kernels may skip the padding or multiply it.
attrs:
  padding: {type: [int, ints, str], try: [1, [0, 2], same]}
  padding_end: {type: [int, ints], default: null}
  auto_pad: {type: str, default: null}
reference: convolution.py:conv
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
  - name: uneven_padding
    inputs: {x: [2, 4, 5, 8], weight: [6, 4 // groups, 3, 2], bias: [6]}
    sweep: {padding: [0, [2, 1]], padding_end: [1, [0, 3]]}
  - name: same_at_any_stride
    inputs: {x: [2, 4, 7, 8], weight: [6, 4 // groups, 4, 3], bias: [6]}
    attrs: {padding: 0}
    sweep: {auto_pad: [same_upper, same_lower], stride: [2, [3, 4]], dilation: [1, [1, 2]]}
errors:
  - {name: no_window, inputs: {x: [1, 2, 3, 3], weight: [2, 2, 5, 2]}}
  - name: same_with_stride
    inputs: {x: [1, 2, 5, 5], weight: [2, 2, 3, 3]}
    attrs: {padding: same, stride: 2}
    may_accept: true  # ONNX, JAX and Paddle define it.
  - name: negative_padding_end
    inputs: &operands {x: [1, 2, 5, 5], weight: [2, 2, 3, 3]}
    attrs: {padding_end: -1}
    may_accept: true  # JAX crops.
  - {name: unknown_auto_pad, inputs: *operands, attrs: {auto_pad: middle}}
