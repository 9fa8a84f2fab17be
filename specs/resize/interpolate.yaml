op: interpolate
extends: ../convolution/_image.yaml
doc: >
  Resizes [N, C, H, W] to size or, if that is null, to floor(extent * scale_factor). Along an axis the step is in / out,
  or 1 / scale_factor if that is given. nearest takes pixel floor(i * step), or the neighbour that a rounded step gives.
  bilinear and bicubic sample at (i + 0.5) * step - 0.5, or at i * (in - 1) / (out - 1) if align_corners, and repeat the
  edge pixels. bicubic is Keys' kernel with a = -0.75. antialias, which is off if null, is Pillow's filtering: the kernel
  is stretched by a step above 1, pixels outside x are left out, the weights are scaled to sum to 1, and a is -0.5.
  A NaN is passed on; the rest of a plane that is not finite is unspecified, as a weight of 0 may meet it.
attrs:
  size: {type: [int, ints], try: [[7, 9], [2, 3], 1, "x.shape[2:]", ["2 * x.shape[2]", "x.shape[3] * 3 // 2"]]}
  mode: {type: str, default: nearest, choices: [nearest, bilinear, bicubic]}
  align_corners: {type: bool, default: false}
  # Every bicubic case states this, so a kernel that does not take it is not sent that mode.
  antialias: {type: bool, default: null}
  scale_factor: {type: [float, floats], default: null}
reference: interpolate.py:interpolate
accuracy:
  exact: mode == "nearest"
  terms: 16 * max(x.size / max(out.size, 1), 1) if antialias else 16 if mode == "bicubic" else 4
where: >
  (mode != "nearest" or not (align_corners or antialias)) and not (align_corners and antialias)
  and (mode != "bicubic" or antialias is not None)
cases:
  - name: images
    inputs: {x: [b, c, h, w]}
    attrs: {antialias: null}
    extents: {b: [0, 65], c: [1, 257], h: [1, 257], w: [1, 1025]}
  - name: geometry
    inputs: {x: [2, 3, 6, 10]}
    attrs: {antialias: null}
    sweep:
      size: [1, [1, 10], [3, 5], [4, 7], [6, 10], [12, 20], [18, 15], [37, 123]]
      mode: [nearest, bilinear]
      align_corners: [false, true]
  - name: large_zoom
    inputs: {x: [1, 2, 2, 1]}
    attrs: {size: [70, 65], antialias: null}
    sweep: {mode: [nearest, bilinear]}
    values: {only: [same_sign]}
  - name: bicubic
    inputs: {x: [2, 2, rows, columns]}
    attrs: {mode: bicubic, antialias: false}
    sweep: {align_corners: [false, true]}
    extents: &small {rows: [1, 65], columns: [1, 257]}
  - name: bicubic_geometry
    inputs: {x: [1, 2, 6, 10]}
    attrs: {mode: bicubic, antialias: false}
    sweep: {size: [[1, 10], [4, 7], [18, 15]], align_corners: [false, true]}
  - name: antialiased
    inputs: {x: [2, 2, rows, columns]}
    attrs: {antialias: true}
    sweep: {mode: [bilinear, bicubic]}
    extents: *small
  - name: antialiased_geometry
    inputs: {x: [1, 2, 12, 21]}
    attrs: {antialias: true}
    sweep: {size: [[1, 21], [6, 7], [5, 30]], mode: [bilinear, bicubic]}
  # No factor leaves an extent as it is, where PyTorch copies the axis, nor nearly makes a whole number.
  - name: scaled
    inputs: {x: [1, 2, 7, 9]}
    attrs: {size: null, antialias: false}
    sweep: {scale_factor: [2, 1.7, [0.5, 2.5]], mode: [nearest, bilinear, bicubic]}
  - name: scaled_without_antialias  # For a kernel that does not take that attr.
    inputs: {x: [1, 2, 7, 9]}
    attrs: {size: null, antialias: null, scale_factor: [1.7, 2.5]}
    sweep: {mode: [nearest, bilinear]}
  - name: scaled_and_antialiased
    inputs: {x: [1, 2, 11, 14]}
    attrs: {size: null, antialias: true, scale_factor: [0.375, 0.6]}
    sweep: {mode: [bilinear, bicubic]}
  - name: scaled_with_corners
    inputs: {x: [1, 2, 7, 9]}
    attrs: {size: null, antialias: false, align_corners: true, scale_factor: [1.5, 0.75]}
    sweep: {mode: [bilinear, bicubic]}
errors:
  - {name: zero_size, inputs: {x: &image [1, 2, 5, 5]}, attrs: {size: [0, 3]}}
  - {name: unknown_mode, inputs: {x: *image}, attrs: {mode: smooth}}
  - {name: nearest_with_corners, inputs: {x: *image}, attrs: {align_corners: true}}
  - {name: empty_image, inputs: {x: [1, 2, 0, 5]}}
  - {name: size_and_scale, inputs: {x: *image}, attrs: {scale_factor: 2}}
  - {name: scaled_to_nothing, inputs: {x: *image}, attrs: {size: null, scale_factor: 0.125}, may_accept: true}
  - {name: nearest_antialiased, inputs: {x: *image}, attrs: {antialias: true}, may_accept: true}
