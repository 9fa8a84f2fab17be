op: pixel_unshuffle
extends: ../movement/_movement.yaml
doc: >
  From [..., C, H * r, W * r] to [..., C * r * r, H, W], where r is downscale_factor:
  out[..., c * r * r + i * r + j, h, w] = x[..., c, h * r + i, w * r + j]. It undoes pixel_shuffle.
attrs:
  downscale_factor: {type: int, try: [2, 3, 1]}
reference: rearrangement.py:pixel_unshuffle
cases:
  - name: images
    inputs: {x: [b, c, h * downscale_factor, w * downscale_factor]}
    extents: {b: [0, 65], c: [1, 257], h: [1, 257], w: [1, 1025]}
  - {name: no_batch, inputs: {x: [2, 8, 12]}, attrs: {downscale_factor: 4}}
  - {name: two_batch_axes, inputs: {x: [2, 3, 2, 4, 6]}, attrs: {downscale_factor: 2}}
errors:
  - {name: height_does_not_divide, inputs: {x: [1, 2, 3, 4]}, attrs: {downscale_factor: 2}}
  - {name: width_does_not_divide, inputs: {x: [1, 2, 4, 3]}, attrs: {downscale_factor: 2}}
  - {name: matrix, inputs: {x: [4, 4]}}
  - {name: factor_not_positive, inputs: {x: [1, 4, 2, 2]}, sweep: {downscale_factor: [0, -2]}}
