op: max_pool2d_with_indices
extends: _2d.yaml
doc: >
  The largest element of each window of [N, C, H, W], or NaN if it holds one, and its place in its own plane,
  row * W + column. Padding never wins, even over -inf, and is not counted in a place. Any of several tied elements or
  NaNs may be named, and tied elements may share the gradient in any way.
  stride is kernel_size if absent. ceil_mode keeps a partial last window that starts inside the image.
attrs:
  dilation: {type: [int, ints], default: 1, try: [2, [1, 2]]}
outputs:
  out: {}
  indices: {dtype: int64}
reference: pooling.py:max_pool2d_with_indices
properties: pooling.py:indices_name_maxima
accuracy: {exact: true, terms: 1}
where: dilation == 1 or (min(x.shape[2:]) > 4 and kernel_size in (1, 2, 3, (2, 3)))
cases:
  - name: geometry
    inputs: {x: [1, 2, 5, 8]}
    attrs: {stride: [3, 2]}
    sweep: {kernel_size: [2, 3], padding: [0, 1], dilation: [1, 2], ceil_mode: [false, true]}
  - name: only_minus_infinity
    inputs: {x: {shape: [1, 2, 5, 6], value: -inf}}
    attrs: {kernel_size: 3, stride: 2, padding: 1}
    sweep: {dilation: [1, 2]}
