extends: _pool.yaml
attrs:
  kernel_size: {try: [3, 2, [2, 3]]}
  stride: {try: [1, 2, [3, 2]]}
  padding: {try: [1, [0, 1]]}
cases:
  - name: images
    inputs: {x: [b, c, h + 4, w + 4]}
    extents: {b: [0, 65], c: [1, 257], h: [1, 257], w: [1, 1025]}
  - name: whole_image
    inputs: {x: [1, 2, r, 3 * r]}
    attrs: {kernel_size: [r, 3 * r], stride: null, padding: 0}
    extents: {r: [1, 153]}
    values: {only: [normal, same_sign, constant, nan_last]}
  - name: kernel_beyond_image
    inputs: {x: [2, 2, 1, 2]}
    attrs: {kernel_size: 3, padding: 1}
  - name: gaps_between_windows
    inputs: {x: [1, 2, 6, 7]}
    attrs: {kernel_size: 1, stride: 2, padding: 0}
errors:
  - {name: no_window, inputs: {x: [1, 2, 2, 5]}, attrs: {kernel_size: 3}}
  - name: padding_past_half
    inputs: {x: &image [1, 2, 5, 5]}
    attrs: {kernel_size: 3, padding: 2}
    may_accept: true  # Only PyTorch has this limit.
  - {name: zero_kernel, inputs: {x: *image}, attrs: {kernel_size: 0}}
  - {name: zero_stride, inputs: {x: *image}, attrs: {stride: 0}}
  - {name: rank_2, inputs: {x: [5, 5]}}
bench:
  - {name: stem, inputs: {x: [4, 64, 112, 112]}, attrs: {kernel_size: 3, stride: 2, padding: 1}}
