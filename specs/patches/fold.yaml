op: fold
extends: _patches.yaml
doc: >
  col2im, the adjoint of unfold: adds the columns of [N, C * kernel height * kernel width, windows] onto their windows
  in an image of zeros, [N, C, *output_size]. A column is ordered by channel, then row, then column of the kernel. The
  windows are those of conv2d on that image, row by row. What falls on the padding is dropped.
attrs:
  output_size: {type: [int, ints]}
reference: patches.py:fold
accuracy: {exact_sums: true, terms: "x.shape[1] / max(out.shape[1], 1)", grad_terms: 1}
cases:
  - name: columns
    inputs:
      x:
        - b
        - c * kh * kw
        - ((h + 3 + 2 * padding - dilation * (kh - 1)) // stride + 1)
          * ((w + 3 + 2 * padding - dilation * (kw - 1)) // stride + 1)
    attrs: {output_size: [h + 4, w + 4], kernel_size: [kh, kw]}
    extents: {b: [0, 33], c: [1, 65], h: [1, 65], w: [1, 257], kh: [1, 3], kw: [1, 3]}
  - name: geometry
    inputs:
      x:
        - 2
        - 18
        - ((4 + 2 * padding[0] - 2 * dilation[0]) // stride[0] + 1)
          * ((7 + 2 * padding[1] - dilation[1]) // stride[1] + 1)
    attrs: {output_size: [5, 8], kernel_size: [3, 2]}
    sweep: {stride: [[1, 1], [2, 3]], padding: [[0, 0], [3, 1]], dilation: [[1, 1], [2, 3]]}
errors:
  - {name: wrong_count_of_windows, inputs: {x: [1, 4, 8]}, attrs: {output_size: 4, kernel_size: 2}}
  - {name: partial_channel, inputs: {x: [1, 6, 9]}, attrs: {output_size: 4, kernel_size: 2}}
  - {name: zero_stride, inputs: {x: [1, 4, 9]}, attrs: {output_size: 4, kernel_size: 2, stride: 0}}
  - {name: rank_4, inputs: {x: [1, 4, 3, 3]}, attrs: {output_size: 4, kernel_size: 2}}
bench:
  - {name: three_by_three, inputs: {x: [4, 288, 3136]}, attrs: {output_size: 56, kernel_size: 3, padding: 1}}
