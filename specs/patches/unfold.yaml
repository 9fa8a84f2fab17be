op: unfold
extends: _patches.yaml
doc: >
  im2col: the windows of [N, C, H, W], padded with zeros on both sides, as the columns of
  [N, C * kernel height * kernel width, windows]. A column is ordered by channel, then row, then column of the kernel.
  The windows are those of conv2d, row by row.
attrs:
  kernel_size: {try: [[2, 3], 3, 1]}
reference: patches.py:unfold
accuracy: {exact: true, terms: 1, grad_terms: "out.shape[1] / max(x.shape[1], 1)"}
cases:
  - name: images
    inputs: {x: [b, c, h + 4, w + 4]}
    extents: {b: [0, 33], c: [1, 65], h: [1, 65], w: [1, 257]}
  - name: geometry
    inputs: {x: [2, 3, 5, 8]}
    attrs: {kernel_size: [3, 2]}
    sweep: {stride: [1, [2, 3]], padding: [0, [3, 1]], dilation: [1, [2, 3]]}
  - {name: kernel_beyond_image, inputs: {x: [2, 2, 1, 2]}, attrs: {kernel_size: [3, 4], padding: 1, dilation: 1}}
errors:
  - {name: no_window, inputs: {x: [1, 2, 2, 5]}, attrs: {kernel_size: 3}}
  - {name: zero_kernel, inputs: {x: &image [1, 2, 5, 5]}, attrs: {kernel_size: 0}}
  - {name: zero_stride, inputs: {x: *image}, attrs: {stride: 0}}
  - {name: negative_padding, inputs: {x: *image}, attrs: {padding: -1}}
  - {name: rank_2, inputs: {x: [5, 5]}}
bench:
  - {name: three_by_three, inputs: {x: [4, 32, 56, 56]}, attrs: {kernel_size: 3, padding: 1}}
