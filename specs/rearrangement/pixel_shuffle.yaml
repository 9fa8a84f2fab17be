op: pixel_shuffle
extends: ../movement/_movement.yaml
doc: >
  From [..., C * r * r, H, W] to [..., C, H * r, W * r], where r is upscale_factor:
  out[..., c, h * r + i, w * r + j] = x[..., c * r * r + i * r + j, h, w]. This is ONNX's DepthToSpace in the mode CRD.
attrs:
  upscale_factor: {type: int, try: [2, 3, 1]}
reference: rearrangement.py:pixel_shuffle
cases:
  - name: images
    inputs: {x: [b, c * upscale_factor ** 2, h, w]}
    extents: {b: [0, 65], c: [1, 257], h: [1, 257], w: [1, 1025]}
  - {name: no_batch, inputs: {x: [32, 2, 3]}, attrs: {upscale_factor: 4}}
  - {name: two_batch_axes, inputs: {x: [2, 3, 8, 2, 3]}, attrs: {upscale_factor: 2}}
errors:
  - {name: channels_do_not_divide, inputs: {x: [1, 6, 2, 2]}, attrs: {upscale_factor: 2}}
  - {name: matrix, inputs: {x: [4, 4]}}
  - {name: factor_not_positive, inputs: {x: [1, 4, 2, 2]}, sweep: {upscale_factor: [0, -2]}}
