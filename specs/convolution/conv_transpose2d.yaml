op: conv_transpose2d
extends: _2d.yaml
doc: >
  The adjoint of conv2d on [N, C, H, W], plus bias. weight is [C, outputs / groups, height, width].
  padding crops both sides, and output_padding, less than the stride or the dilation, lengthens the end.
  weight is finite, since kernels may skip the gaps between pixels or multiply them.
attrs:
  output_padding: {type: [int, ints], default: 0, try: [1, [0, 1]]}
reference: convolution.py:conv_transpose
accuracy: {terms: "weight.size // max(groups * weight.shape[1], 1) + 1"}
where: >
  (output_padding == 0 or stride != 1 or dilation == 2)
  and (padding == 0 or (x.shape[2] + weight.shape[2] > 3 and x.shape[3] + weight.shape[3] > 5))
cases:
  - name: images
    inputs: {x: [b, groups * c, h, w], weight: [groups * c, o, kh, kw], bias: [groups * o]}
  - name: geometry
    inputs: {x: [2, 4, 3, 5], weight: [4, 3, 3, 2], bias: [3 * groups]}
    sweep: {stride: [1, [2, 3]], padding: [0, [2, 1]], output_padding: [0, 1], dilation: [1, 2], groups: [1, 2]}
  - name: depthwise
    inputs: {x: [2, 5, 4, 6], weight: [5, 1, 4, 4], bias: [5]}
    attrs: {groups: 5}
errors:
  - name: output_padding_past_stride
    inputs: {x: [1, 2, 3, 3], weight: [2, 2, 2, 2]}
    attrs: {stride: 2, output_padding: 2}
