op: huber_loss
extends: _regression.yaml
doc: >
  With d = |x - target| for two tensors of one shape, d² / 2 where d is under delta, and delta * (d - delta / 2)
  elsewhere: each element, their sum, or their mean, which over nothing is NaN. Unlike smooth L1, it is not divided
  by delta, which must be above 0. Both tensors have a gradient.
attrs:
  delta: {type: float, default: 1, try: [0.3, 2.5]}
reference: regression.py:huber_loss
errors:
  - {name: delta_not_positive, inputs: {x: [4], target: [4]}, sweep: {delta: [0, -1]}}
