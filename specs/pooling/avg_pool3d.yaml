op: avg_pool3d
extends: _3d.yaml
doc: >
  The sum of each window of [N, C, D, H, W], over divisor_override if given, or else over its count of elements.
  The count takes in the padding if count_include_pad, and never what ceil_mode reaches beyond that.
  stride is kernel_size if absent. ceil_mode keeps a partial last window that starts before the end of x.
  padding_end, if given, is the padding after each axis, and padding then only that before it. auto_pad stands for
  both: it is the least padding that gives ceil(extent / stride) windows, half on each side, with an odd place at the
  end if "same_upper" and at the start if "same_lower".
attrs:
  count_include_pad: {type: bool, default: true}
  divisor_override: {type: int, default: null, try: [5]}
reference: pooling.py:avg_pool
accuracy: {terms: pooling.py:window_size}
cases:
  - name: geometry
    inputs: {x: [1, 2, 5, 8, 6]}
    attrs: {stride: [3, 2, 2], padding: 1}
    sweep: {kernel_size: [2, 3], ceil_mode: [false, true], count_include_pad: [true, false]}
errors:
  - {name: zero_divisor, inputs: {x: [1, 2, 4, 4, 4]}, attrs: {divisor_override: 0}}
