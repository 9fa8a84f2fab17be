op: conv_transpose1d
extends: _1d.yaml
doc: >
  The adjoint of conv1d on [N, C, L], plus bias. weight is [C, outputs / groups, taps].
  padding crops both sides, and output_padding, less than the stride or the dilation, lengthens the end. The result's
  length is (L - 1) * stride + dilation * (taps - 1) + 1 - 2 * padding + output_padding.
  weight is finite, since kernels may skip the gaps between samples or multiply them.
attrs:
  output_padding: {type: [int, ints], default: 0, try: [1]}
reference: convolution.py:conv_transpose
accuracy: {terms: "weight.size // max(groups * weight.shape[1], 1) + 1"}
where: >
  (output_padding == 0 or stride != 1 or dilation != 1) and (padding == 0 or x.shape[2] + weight.shape[2] > 5)
cases:
  - name: signals
    inputs: {x: [b, groups * c, n], weight: [groups * c, o, k], bias: [groups * o]}
  - name: geometry
    inputs: {x: [2, 4, 5], weight: [4, 3, 3], bias: [3 * groups]}
    sweep: {stride: [1, 4], padding: [0, 3], output_padding: [0, 2], dilation: [1, 3]}
    where: output_padding < max(stride, dilation)
  - name: depthwise
    inputs: {x: [2, 5, 6], weight: [5, 1, 8], bias: [5]}
    attrs: {groups: 5, stride: 4}
errors:
  - name: output_padding_past_stride
    inputs: {x: [1, 2, 3], weight: [2, 2, 2]}
    attrs: {stride: 2, output_padding: 2}
bench:
  - {name: vocoder, inputs: {x: [1, 256, 800], weight: [256, 128, 16], bias: [128]}, attrs: {stride: 8, padding: 4}}
