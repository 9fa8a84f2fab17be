op: max_pool3d
extends: _3d.yaml
doc: >
  The largest element of each window of [N, C, D, H, W], or NaN if it holds one. Padding never wins.
  stride is kernel_size if absent. ceil_mode keeps a partial last window that starts before the end of x.
  Tied elements may share the gradient in any way.
  padding_end, if given, is the padding after each axis, and padding then only that before it. auto_pad stands for
  both: it is the least padding that gives ceil(extent / stride) windows, half on each side, with an odd place at the
  end if "same_upper" and at the start if "same_lower".
attrs:
  dilation: {type: [int, ints], default: 1, try: [2, [2, 3, 1]]}
reference: pooling.py:max_pool
accuracy: {exact: true, terms: 1}
where: >
  dilation == 1 or (kernel_size == 2 and x.shape[3] > 3)
  or (min(x.shape[2:]) > 4 and (kernel_size, dilation) in ((3, 2), ((3, 2, 4), (2, 3, 1))))
cases:
  - name: geometry
    inputs: {x: [1, 2, 5, 8, 6]}
    attrs: {kernel_size: 2}
    sweep: {stride: [2, [3, 3, 2]], padding: [0, 1], ceil_mode: [false, true]}
