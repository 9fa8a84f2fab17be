op: roi_align
extends: ../convolution/_image.yaml
doc: >
  Pools each box of [N, C, H, W] into [boxes, C, *output_size], as torchvision does. A row of boxes is (image, left, top,
  right, bottom). Its corners are multiplied by spatial_scale. If aligned, 0.5 is then taken from them; if not, each side
  is made at least 1 long. A bin is the mean of bilinear samples at the centres of a grid of equal cells in it, or 0 if
  it has none. Along each axis there are sampling_ratio cells or, if that is not positive, ceil(the bin's length).
  Pixel i is at coordinate i. A sample below -1 or above the extent is 0, and any other is moved into [0, extent - 1].
  A NaN is passed on; the rest of a plane that is not finite is unspecified, as a weight of 0 may meet it.
inputs:
  boxes: {special: false, alias: rois}
attrs:
  output_size: {type: [int, ints], try: [[2, 3], 1, 7]}
  spatial_scale: {type: float, default: 1, try: [0.25]}
  sampling_ratio: {type: int, default: -1, try: [2, 3]}
  aligned: {type: bool, default: false}
reference: roi_align.py:roi_align
accuracy: {terms: roi_align.py:most_terms}
# These can leave no plane finite, and so nothing specified. A second channel keeps one clear of a NaN.
values: {without: [pos_inf, neg_inf_row, neg_inf_block, nonfinite]}
cases:
  - name: regions
    inputs: {x: [b, c, h, w], boxes: [k, 5]}
    make: roi_align.py:regions
    extents: {b: [1, 9], c: [2, 33], h: [1, 17], w: [1, 33], k: [0, 65]}
  - name: edges
    inputs:
      x: [2, 1, 6, 9]
      boxes:
        value:
          - [1, 0, 0, 9, 6]  # The whole image.
          - [0, 2.25, 1.5, 2.25, 1.5]  # A point.
          - [1, -2.75, -1.75, 2.5, 1.25]  # Samples on both sides of -1.
          - [0, 6.5, 4.25, 11.25, 7.5]  # Samples on both sides of the extent.
          - [1, 12, 8, 15.5, 10.5]  # Wholly outside.
          - [1, 3.25, 0.75, 3.75, 5.25]  # Narrower than a pixel.
    attrs: {output_size: [2, 3], spatial_scale: 1}
    sweep: {aligned: [false, true], sampling_ratio: [0, 2]}
errors:
  - {name: no_image_column, inputs: {x: &image [1, 2, 5, 5], boxes: {value: [[0, 0, 2, 2]]}}}
  - {name: rank_3, inputs: {x: [2, 5, 5], boxes: &box {value: [[0, 0, 0, 2, 2]]}}}
  - {name: negative_size, inputs: {x: *image, boxes: *box}, attrs: {output_size: -1}}
  - {name: image_out_of_range, inputs: {x: *image, boxes: {value: [[1, 0, 0, 2, 2]]}}, may_accept: true}
bench:
  - name: box_head
    inputs: {x: [2, 64, 50, 68], boxes: [128, 5]}
    attrs: {output_size: 7, spatial_scale: 0.0625, sampling_ratio: 2, aligned: true}
    make: roi_align.py:regions
