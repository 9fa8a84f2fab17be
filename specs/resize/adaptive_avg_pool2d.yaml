op: adaptive_avg_pool2d
extends: ../convolution/_image.yaml
doc: >
  Averages [N, C, H, W] to output_size. Along an axis of n elements and m windows, window i runs from
  floor(i * n / m) up to ceil((i + 1) * n / m), so windows may overlap.
attrs:
  output_size: {type: [int, ints], try: [[2, 3], 1, [7, 4], "x.shape[2:]"]}
reference: adaptive_pool.py:adaptive_avg_pool2d
accuracy: {terms: adaptive_pool.py:adaptive_window_size, grad_terms: 4}
cases:
  - name: images
    inputs: {x: [b, c, h, w]}
    extents: {b: [0, 65], c: [1, 1025], h: [1, 1025], w: [1, null]}
  - name: geometry
    inputs: {x: [2, 3, 14, 22]}
    sweep: {output_size: [1, 2, 6, [7, 11], [1, 22], [13, 23], [46, 82]]}
errors:
  - {name: negative_size, inputs: {x: [1, 2, 5, 5]}, attrs: {output_size: -1}}
  - {name: empty_image, inputs: {x: [1, 2, 0, 5]}}
  - {name: rank_2, inputs: {x: [5, 5]}}
bench:
  - {name: global, inputs: {x: [32, 2048, 7, 7]}, attrs: {output_size: 1}}
  - {name: pyramid, inputs: {x: [4, 256, 60, 60]}, attrs: {output_size: 7}}
