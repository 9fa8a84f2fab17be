op: interpolate
extends: ../convolution/_image.yaml
doc: >
  Resizes [N, C, H, W] to size. nearest takes pixel floor(i * in / out), or the neighbour that a rounded ratio
  gives. bilinear maps pixel centres, or the corner pixels if align_corners, and does not antialias.
  It passes a NaN on; the rest of a plane that is not finite is unspecified, as a weight of 0 may meet it.
attrs:
  size: {type: [int, ints], try: [[7, 9], [2, 3], 1, "x.shape[2:]", ["2 * x.shape[2]", "x.shape[3] * 3 // 2"]]}
  mode: {type: str, default: nearest, choices: [nearest, bilinear]}
  align_corners: {type: bool, default: false}
reference: interpolate.py:interpolate
accuracy:
  exact: mode == "nearest"
  terms: 4
where: mode == "bilinear" or not align_corners
cases:
  - name: images
    inputs: {x: [b, c, h, w]}
    extents: {b: [0, 65], c: [1, 257], h: [1, 257], w: [1, 1025]}
  - name: geometry
    inputs: {x: [2, 3, 6, 10]}
    sweep:
      size: [1, [1, 10], [3, 5], [4, 7], [6, 10], [12, 20], [18, 15], [37, 123]]
      mode: [nearest, bilinear]
      align_corners: [false, true]
  - name: large_zoom
    inputs: {x: [1, 2, 2, 1]}
    attrs: {size: [70, 65]}
    sweep: {mode: [nearest, bilinear]}
    values: {only: [same_sign]}
errors:
  - {name: zero_size, inputs: {x: &image [1, 2, 5, 5]}, attrs: {size: [0, 3]}}
  - {name: unknown_mode, inputs: {x: *image}, attrs: {mode: smooth}}
  - {name: nearest_with_corners, inputs: {x: *image}, attrs: {align_corners: true}}
  - {name: empty_image, inputs: {x: [1, 2, 0, 5]}}
