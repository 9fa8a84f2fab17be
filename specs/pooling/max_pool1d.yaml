op: max_pool1d
extends: _1d.yaml
doc: >
  The largest element of each window of [N, C, L], or NaN if it holds one. Padding never wins.
  stride is kernel_size if absent. ceil_mode keeps a partial last window that starts before the end of x.
  Tied elements may share the gradient in any way.
  padding_end, if given, is the padding after each axis, and padding then only that before it. auto_pad stands for
  both: it is the least padding that gives ceil(extent / stride) windows, half on each side, with an odd place at the
  end if "same_upper" and at the start if "same_lower".
attrs:
  dilation: {type: [int, ints], default: 1, try: [2]}
reference: pooling.py:max_pool
accuracy: {exact: true, terms: 1}
where: dilation == 1 or (x.shape[2] > 6 and kernel_size in (2, 3, 4, (4,)))
cases:
  - name: geometry
    inputs: {x: [1, 2, 11]}
    attrs: {stride: 3}
    sweep: {kernel_size: [2, 4], padding: [0, 1], dilation: [1, 3], ceil_mode: [false, true]}
