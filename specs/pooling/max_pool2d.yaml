op: max_pool2d
extends: _2d_uneven.yaml
doc: >
  The largest element of each window of [N, C, H, W], or NaN if it holds one. Padding never wins.
  stride is kernel_size if absent. ceil_mode keeps a partial last window that starts inside the image.
  Tied elements may share the gradient in any way.
  padding_end, if given, is the padding after each axis, and padding then only that before it. auto_pad stands for
  both: it is the least padding that gives ceil(extent / stride) windows, half on each side, with an odd place at the
  end if "same_upper" and at the start if "same_lower".
attrs:
  dilation: {type: [int, ints], default: 1, try: [2, [1, 2]]}
reference: pooling.py:max_pool
accuracy: {exact: true, terms: 1}
where: dilation == 1 or (min(x.shape[2:]) > 4 and kernel_size in (1, 2, 3, (2, 3)))
cases:
  - name: geometry
    inputs: {x: [1, 2, 5, 8]}
    sweep: {kernel_size: [2, 3], stride: [2, 3], padding: [0, 1], dilation: [1, 2], ceil_mode: [false, true]}
