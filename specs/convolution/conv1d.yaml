op: conv1d
extends: _1d.yaml
doc: >
  Cross-correlation of [N, C, L] with weight, [outputs, C / groups, taps], plus bias.
  padding adds zeros on both sides. "same" needs stride 1 and keeps L, with an odd zero at the end.
  padding_end, if given, is the count of zeros at the end, and padding then only of those at the start.
  auto_pad stands for both, with any stride: it adds the fewest zeros that give ceil(L / stride) outputs, half
  on each side, with an odd one at the end if "same_upper" and at the start if "same_lower".
  weight is finite, since kernels may skip the padding or multiply it.
attrs:
  padding: {type: [int, ints, str], try: [2, same]}
  padding_end: {type: [int, ints], default: null}
  auto_pad: {type: str, default: null}
reference: convolution.py:conv
accuracy: {terms: "prod(weight.shape[1:]) + 1"}
where: padding != "same" or stride == 1
cases:
  - name: signals
    inputs: {x: [b, groups * c, n + 2 * k - 2], weight: [groups * o, c, k], bias: [groups * o]}
  - name: geometry
    inputs: {x: [2, 4, 14], weight: [6, 4 // groups, 4], bias: [6]}
    sweep: {stride: [1, 3], padding: [1, same], dilation: [1, 3]}
  - {name: pointwise, inputs: {x: [2, 18, 35], weight: [10, 18 // groups, 1], bias: [10]}}
  - name: depthwise
    inputs: {x: [2, 5, 40], weight: [10, 1, 15], bias: [10]}
    attrs: {groups: 5}
  - name: kernel_beyond_signal
    inputs: {x: [2, 2, 2], weight: [4, 2 // groups, 7], bias: [4]}
    attrs: {dilation: 1, padding: 3}
  - name: uneven_padding
    inputs: &operands {x: [2, 4, 10], weight: [6, 4 // groups, 3], bias: [6]}
    attrs: {padding: 2}
    sweep: {padding_end: [0, 3]}
  - name: same_at_any_stride
    inputs: *operands
    attrs: {padding: 0}
    sweep: {auto_pad: [same_upper, same_lower], stride: [2, 5]}
errors:
  - {name: no_window, inputs: {x: [1, 2, 3], weight: [2, 2, 5]}}
  - {name: unknown_auto_pad, inputs: {x: [1, 2, 5], weight: [2, 2, 3]}, attrs: {auto_pad: middle}}
bench:
  - {name: speech, inputs: {x: [4, 80, 3000], weight: [384, 80, 3], bias: [384]}, attrs: {padding: 1}}
