op: binary_cross_entropy_with_logits
extends: _loss.yaml
doc: >
  -target * log(p) - (1 - target) * log(1 - p), where p is sigmoid(logits) and target lies in [0, 1].
  A mean over nothing is NaN. Infinite logits are unspecified, as sound formulas meet inf - inf or 0 * inf there.
inputs:
  target: {range: [0, 1 + 1e-12], alias: label}
reference: binary_cross_entropy.py:with_logits
formula: binary_cross_entropy.py:formula
accuracy:
  terms: 1 if reduction == "none" else logits.size
  grad_terms: 1
values: {without: [pos_inf, neg_inf_row, neg_inf_block, nonfinite]}
cases:
  - name: any_shape
    inputs: {logits: [..., n], target: [..., n]}
  - {name: scalar, inputs: {logits: [], target: []}}
errors:
  - {name: unequal_shapes, inputs: {logits: [3, 4], target: [3, 5]}}
  - {name: unknown_reduction, inputs: {logits: [4], target: [4]}, attrs: {reduction: median}}
