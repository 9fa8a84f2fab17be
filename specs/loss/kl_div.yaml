op: kl_div
doc: >
  target * (log(target) - x) for two tensors of one shape, where x holds log-probabilities and target lies in [0, 1].
  With log_target, target holds finite logarithms, and it is exp(target) * (target - x). A target of 0 gives 0, or
  may give NaN if x is not finite there. mean divides the sum by the number of elements, and batchmean by the first
  extent; 0 / 0 is NaN. Both tensors have a gradient, but none is due by a target of 0.
inputs:
  x: {grad: true, alias: input}
  target: {grad: true, range: ["-inf if log_target else 0", "1e-300 if log_target else 1 + 1e-12"], alias: label}
attrs:
  reduction: {type: str, default: mean, choices: [mean, batchmean, sum, none]}
  log_target: {type: bool, default: false}
reference: likelihood.py:kl_div
accuracy:
  terms: 1 if reduction == "none" else x.size
  grad_terms: 1
cases:
  - name: any_shape
    inputs: {x: [..., n], target: [..., n]}
  - name: zero_targets
    inputs: {x: [3, k], target: [3, k]}
    attrs: {log_target: false}
    extents: {k: [2, 65]}
    make: likelihood.py:zero_targets
  - {name: scalar, inputs: {x: [], target: []}, where: reduction != "batchmean"}
errors:
  - {name: unequal_shapes, inputs: {x: [3, 4], target: [3, 5]}}
  - {name: unknown_reduction, inputs: {x: [4], target: [4]}, attrs: {reduction: median}}
bench:
  - {name: vocabulary, inputs: {x: [128, 32000], target: [128, 32000]}, attrs: {reduction: batchmean}}
