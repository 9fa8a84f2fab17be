op: grid_sample
extends: ../convolution/_image.yaml
doc: >
  Samples [N, C, H, W] at the finite points of grid, [N, rows, columns, 2], to give [N, C, rows, columns]. A point is
  (across, down). -1 and 1 are the centres of the edge pixels if align_corners, and else their outer edges. Past the image,
  pixels are zeros, those of the border, or a reflection about -1 and 1. bicubic is Keys' kernel with a = -0.75. nearest
  rounds ties to even, and is unspecified where the dtype's rounding could take a coordinate across a tie.
  A NaN is passed on; the rest of a plane that is not finite is unspecified, as a weight of 0 may meet it.
inputs:
  grid: {grad: true, range: [-1.3, 1.3]}
attrs:
  mode: {type: str, default: bilinear, choices: [bilinear, nearest, bicubic]}
  padding_mode: {type: str, default: zeros, choices: [zeros, border, reflection]}
  align_corners: {type: bool, default: false}
reference: grid_sample.py:grid_sample
accuracy:
  exact: mode == "nearest"
  terms: 16 if mode == "bicubic" else 4
# These can leave no plane finite, and so nothing specified. A second channel keeps one clear of a NaN.
values: {without: [pos_inf, neg_inf_row, neg_inf_block, nonfinite]}
cases:
  - name: images
    inputs: {x: [b, c, h, w], grid: [b, rows, columns, 2]}
    extents: {b: [0, 9], c: [2, 33], h: [1, 17], w: [1, 17], rows: [1, 9], columns: [1, 65]}
  - name: far_outside
    inputs: {x: [2, 2, 3, 4], grid: {shape: [2, 5, 9, 2], range: [-4, 4]}}
    sweep: {mode: [bilinear, nearest, bicubic], padding_mode: [border, reflection], align_corners: [false, true]}
  - name: ties
    inputs:
      x: [1, 2, 5, 8]
      grid: {value: [[[[-1, 1], [-0.75, 0.25], [-0.5, -0.25], [0, 0.75], [0.25, -0.75], [1, -1]]]]}
    attrs: {mode: nearest}
    values: {only: [same_sign]}
    sweep: {align_corners: [false, true]}
  - name: past_every_integer
    inputs:
      x: [1, 2, 3, 4]
      grid: {value: [[[[3e9, 0.3], [0.3, -3e9], [-1e20, 1e20], [0.6, -0.3]]]]}
    attrs: {mode: bilinear}
    sweep: {padding_mode: [zeros, border]}
    dtypes: [bfloat16, float32, float64]
  - name: wide_image
    inputs: {x: [1, 1, 3, 2051], grid: [1, 4, 17, 2]}
    dtypes: [float32, float64]
errors:
  - {name: batches_differ, inputs: {x: &image [1, 2, 4, 5], grid: [2, 3, 3, 2]}}
  - {name: three_coordinates, inputs: {x: *image, grid: [1, 3, 3, 3]}}
  - {name: unknown_mode, inputs: {x: *image, grid: &grid [1, 3, 3, 2]}, attrs: {mode: smooth}}
  - {name: unknown_padding, inputs: {x: *image, grid: *grid}, attrs: {padding_mode: wrap}}
  - {name: empty_image, inputs: {x: [1, 2, 0, 5], grid: *grid}}
bench:
  - {name: deformable_attention, inputs: {x: [8, 32, 16, 16], grid: [8, 900, 4, 2]}}
