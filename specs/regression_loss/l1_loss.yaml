op: l1_loss
extends: _regression.yaml
doc: >
  |x - target| for two tensors of one shape: each element, their sum, or their mean, which over nothing is NaN.
  Both have a gradient, which where they are equal is any subgradient.
reference: regression.py:l1_loss
