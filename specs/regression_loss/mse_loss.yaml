op: mse_loss
extends: _regression.yaml
doc: >
  (x - target)² for two tensors of one shape: each element, their sum, or their mean, which over nothing is NaN.
  Both have a gradient.
reference: regression.py:mse_loss
bench:
  - {name: images, inputs: {x: [64, 4, 64, 64], target: [64, 4, 64, 64]}}
