extends: _pool.yaml
attrs:
  kernel_size: {try: [3, 2, [4]]}
  stride: {try: [1, 2]}
  padding: {try: [1]}
  padding_end: {type: [int, ints], default: null}
  auto_pad: {type: str, default: null}
cases:
  - name: signals
    inputs: {x: [b, c, n + 6]}
    extents: {b: [0, 65], c: [1, 257], n: [1, 4097]}
  - name: whole_signal
    inputs: {x: [1, 2, r]}
    attrs: {kernel_size: r, stride: null, padding: 0}
    extents: {r: [1, 4097]}
    values: {only: [normal, same_sign, constant, nan_last]}
  - {name: kernel_beyond_signal, inputs: {x: [2, 2, 2]}, attrs: {kernel_size: 3, padding: 1}}
  - {name: gaps_between_windows, inputs: {x: [1, 2, 6]}, attrs: {kernel_size: 1, stride: 2, padding: 0}}
  - name: uneven_padding
    inputs: {x: [1, 2, 10]}
    attrs: {kernel_size: 4, stride: 3, padding: 1}
    sweep: {padding_end: [0, 2], ceil_mode: [false, true]}
  - name: same_at_any_stride
    inputs: {x: [1, 2, 10]}
    attrs: {kernel_size: 3, padding: 0, ceil_mode: false}
    sweep: {auto_pad: [same_upper, same_lower], stride: [2, 5]}
errors:
  - {name: no_window, inputs: {x: [1, 2, 2]}, attrs: {kernel_size: 3}}
  - name: padding_past_half
    inputs: {x: &signal [1, 2, 5]}
    attrs: {kernel_size: 3, padding: 2}
    may_accept: true  # Only PyTorch has this limit.
  - {name: zero_kernel, inputs: {x: *signal}, attrs: {kernel_size: 0}}
  - {name: zero_stride, inputs: {x: *signal}, attrs: {stride: 0}}
  - {name: rank_1, inputs: {x: [5]}}
bench:
  - {name: halving, inputs: {x: [8, 256, 1500]}, attrs: {kernel_size: 2}}
