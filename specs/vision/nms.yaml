op: nms
doc: >
  Greedy non-maximum suppression, as torchvision's. A row of boxes is (left, top, right, bottom), and its area is
  (right - left) * (bottom - top). From the highest of scores down, a box is kept unless its intersection over union with
  one that is already kept is above iou_threshold. A box with no area overlaps nothing. The result is a vector of the kept
  boxes' indices, in that order. Equal scores may be taken in any order. No case lets that order, or the rounding of a
  ratio, change how many are kept.
inputs:
  boxes: {special: false}
  scores: {special: false}
attrs:
  iou_threshold: {type: float, try: [0.5, 0.25, 0.75, 0, 1]}
outputs:
  out: {dtype: int64}
reference: nms.py:nms
properties: nms.py:is_greedy
values: {only: [normal]}
cases:
  - name: crowd
    inputs: {boxes: [n, 4], scores: [n]}
    make: nms.py:in_fractions
    extents: {n: [0, 513]}
  - name: large_boxes
    inputs: {boxes: [70, 4], scores: [70]}
    make: nms.py:in_pixels
    sweep: {iou_threshold: [0.25, 0.5, 0.75]}
  - {name: ties, inputs: {boxes: [48, 4], scores: [48]}, make: nms.py:with_ties}
  - name: close_scores
    inputs: {boxes: [n, 4], scores: [n]}
    make: nms.py:with_close_scores
    extents: {n: [20, 100]}
  - name: chain  # The second is dropped, and so spares the third. The fourth is at the threshold, and the fifth touches.
    inputs:
      boxes: {value: [[0, 0, 4, 2], [1, 0, 5, 2], [2, 0, 6, 2], [0, 0, 2, 2], [6, 0, 7, 2], [9, 9, 9, 9], [9, 9, 9, 9]]}
      scores: {value: [4, 3, 2, 1, 0, -1, -2]}
    sweep: {iou_threshold: [0.5, 0]}
errors:
  - {name: five_columns, inputs: {boxes: [3, 5], scores: [3]}}
  - {name: lengths_differ, inputs: {boxes: [3, 4], scores: [4]}}
  - {name: batched, inputs: {boxes: [1, 3, 4], scores: [1, 3]}, may_accept: true}
bench:
  - {name: proposals, inputs: {boxes: [2000, 4], scores: [2000]}, attrs: {iou_threshold: 0.75}, make: nms.py:in_pixels}
