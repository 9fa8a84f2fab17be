op: sort
extends: _order.yaml
doc: >
  x in order along axis, and the place that each value came from. Ties may come in any order, and NaNs first
  or last. The gradient follows the backend's own indices.
reference: order.py:sort
attrs:
  descending: {type: bool, default: false}
