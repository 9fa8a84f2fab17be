extends: _pool.yaml
attrs:
  kernel_size: {try: [2, 3, [3, 2, 4]]}
  stride: {try: [1, [2, 3, 1]]}
  padding: {try: [1, [1, 0, 1]]}
  padding_end: {type: [int, ints], default: null}
  auto_pad: {type: str, default: null}
cases:
  - name: volumes
    inputs: {x: [b, c, d + 3, h + 3, w + 4]}
    extents: {b: [0, 9], c: [1, 33], d: [1, 33], h: [1, 33], w: [1, 129]}
  - name: whole_volume
    inputs: {x: [1, 2, 9, 15, 17]}
    attrs: {kernel_size: "x.shape[2:]", stride: null, padding: 0}
    values: {only: [same_sign]}
  - {name: kernel_beyond_volume, inputs: {x: [2, 2, 1, 2, 3]}, attrs: {kernel_size: 3, padding: 1}}
  - {name: gaps_between_windows, inputs: {x: [1, 2, 4, 6, 3]}, attrs: {kernel_size: 1, stride: 2, padding: 0}}
  - name: uneven_padding
    inputs: {x: [1, 2, 5, 6, 7]}
    attrs: {kernel_size: [3, 2, 4], stride: 2, padding: [1, 0, 2], padding_end: [0, 1, 1]}
    sweep: {ceil_mode: [false, true]}
  - name: same_at_any_stride
    inputs: {x: [1, 2, 6, 5, 8]}
    attrs: {kernel_size: [3, 2, 3], stride: [2, 2, 4], padding: 0, ceil_mode: false}
    sweep: {auto_pad: [same_upper, same_lower]}
errors:
  - {name: no_window, inputs: {x: [1, 2, 2, 5, 5]}, attrs: {kernel_size: 3}}
  - name: padding_past_half
    inputs: {x: &volume [1, 2, 4, 4, 4]}
    attrs: {kernel_size: 3, padding: 2}
    may_accept: true  # Only PyTorch has this limit.
  - {name: zero_kernel, inputs: {x: *volume}, attrs: {kernel_size: 0}}
  - {name: zero_stride, inputs: {x: *volume}, attrs: {stride: 0}}
  - {name: rank_2, inputs: {x: [5, 5]}}
bench:
  - {name: video, inputs: {x: [1, 64, 16, 56, 56]}, attrs: {kernel_size: 3, stride: 2, padding: 1}}
