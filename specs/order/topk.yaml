op: topk
extends: _order.yaml
doc: >
  The k largest or smallest of x along axis, the most extreme first, and the place that each came from.
  Ties may be chosen and ordered in any way, and NaNs may rank first or last. The gradient follows the
  backend's own indices.
reference: order.py:topk
attrs:
  k: {type: int, try: ["min((x.shape[axis] + 1) // 2, 7)", 0, 1, "min(x.shape[axis], 1100)"]}
  largest: {type: bool, default: true}
where: k <= x.shape[axis]
errors:
  - {name: axis_out_of_range, inputs: {x: [2, 3]}, attrs: {k: 1}, sweep: {axis: [2, -3]}}
  - {name: k_out_of_range, inputs: {x: [5, 3]}, sweep: {k: [4, -1]}}
