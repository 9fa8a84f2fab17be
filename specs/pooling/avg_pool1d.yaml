op: avg_pool1d
extends: _1d.yaml
doc: >
  The sum of each window of [N, C, L] over its count of elements.
  The count takes in the padding if count_include_pad, and never what ceil_mode reaches beyond that.
  stride is kernel_size if absent. ceil_mode keeps a partial last window that starts before the end of x.
  padding_end, if given, is the padding after each axis, and padding then only that before it. auto_pad stands for
  both: it is the least padding that gives ceil(extent / stride) windows, half on each side, with an odd place at the
  end if "same_upper" and at the start if "same_lower".
attrs:
  count_include_pad: {type: bool, default: true}
reference: pooling.py:avg_pool
accuracy: {terms: pooling.py:window_size}
cases:
  - name: geometry
    inputs: {x: [1, 2, 11]}
    attrs: {stride: 3}
    sweep: {kernel_size: [2, 3], padding: [0, 1], ceil_mode: [false, true], count_include_pad: [true, false]}
  - {name: overlapping, inputs: {x: [2, 8, 129]}, attrs: {kernel_size: 7, stride: 1}, values: {only: normal}}
