extends: _2d.yaml
attrs:
  padding_end: {type: [int, ints], default: null}
  auto_pad: {type: str, default: null}
cases:
  - name: uneven_padding
    inputs: {x: [1, 2, 7, 8]}
    attrs: {kernel_size: [4, 3], stride: 2}
    sweep: {padding: [0, [2, 1]], padding_end: [1, [2, 0]], ceil_mode: [false, true]}
  - name: same_at_any_stride
    inputs: {x: [1, 2, 7, 8]}
    attrs: {kernel_size: [2, 3], padding: 0, ceil_mode: false}
    sweep: {auto_pad: [same_upper, same_lower], stride: [2, [1, 4]]}
errors:
  - {name: unknown_auto_pad, inputs: {x: [1, 2, 5, 5]}, attrs: {auto_pad: middle}}
