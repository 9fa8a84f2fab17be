op: cross_entropy
extends: _loss.yaml
doc: >
  -log_softmax(logits)[target] * weight[target] for each row of [N, C] logits, or 0 where target is
  ignore_index. label_smoothing moves that share of the target evenly onto all classes, each with its own
  weight. The mean divides by the total weight of the targets kept: it is NaN over no targets, and unspecified
  if they weigh nothing. A row with +inf may give NaN or inf. An ignored row that is not finite may give 0 or NaN.
inputs:
  target: {dtype: [int64, int32], range: [0, "logits.shape[-1]"], alias: label}
  weight: {optional: true, range: [0, inf]}
attrs:
  ignore_index: {type: int, default: -100, try: [1]}
  label_smoothing: {type: float, default: 0, try: [0.2]}
reference: cross_entropy.py:cross_entropy
make: cross_entropy.py:some_ignored
accuracy:
  terms: logits.shape[1] + (0 if reduction == "none" else logits.shape[0])
cases:
  - name: rows
    inputs: {logits: [n, c], target: [n], weight: [c]}
    extents: {c: [1, null]}
  - name: each_option
    inputs: {logits: [9, 5], target: [9], weight: [5]}
    sweep: {reduction: [mean, sum, none], label_smoothing: [0, 0.1, 1], ignore_index: [-1, 0]}
  - name: all_ignored
    inputs: {logits: [3, 4], target: {shape: [3], value: -100}, weight: [4]}
    attrs: {ignore_index: -100}
errors:
  - {name: target_too_large, inputs: {logits: [2, 4], target: {value: [0, 4]}}}
  - {name: target_negative, inputs: {logits: [2, 4], target: {value: [-1, 2]}}}
  - {name: target_length, inputs: {logits: [2, 4], target: [3]}}
  - {name: weight_length, inputs: {logits: [2, 4], target: [2], weight: [3]}}
  - {name: smoothing_above_one, inputs: {logits: [2, 4], target: [2]}, attrs: {label_smoothing: 1.5}}
  - {name: unknown_reduction, inputs: {logits: [2, 4], target: [2]}, attrs: {reduction: median}}
  - {name: floating_target, inputs: {logits: [2, 4], target: {value: [0, 1], dtype: float32}}, raises: TypeError}
bench:
  - {name: vocabulary, inputs: {logits: [128, 32000], target: [128]}}
