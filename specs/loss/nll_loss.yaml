op: nll_loss
doc: >
  -x[target] * weight[target], or 0 where target is ignore_index. x holds log-probabilities, [N, C] or
  [N, C, d1, ...], with the classes on axis 1, and target has its shape without that axis. No other element of x
  plays a part, though it be NaN or infinite. The mean divides by the total weight of the targets kept: it is NaN
  over no targets, and unspecified if they weigh nothing. Only x has a gradient.
inputs:
  x: {grad: true, alias: input}
  target: {dtype: [int64, int32], range: [0, "x.shape[1]"], alias: label}
  weight: {optional: true, range: [0, inf]}
attrs:
  ignore_index: {type: int, default: -100, try: [1]}
  reduction: {type: str, default: mean, choices: [mean, sum, none]}
reference: likelihood.py:nll_loss
make: likelihood.py:some_ignored
accuracy: {terms: 1 if reduction == "none" else target.size}
cases:
  - name: rows
    inputs: {x: [n, c], target: [n], weight: [c]}
    extents: {c: [1, null]}
  - name: each_option
    inputs: {x: [9, 5], target: [9], weight: [5]}
    sweep: {reduction: [mean, sum, none], ignore_index: [-1, 0]}
  - {name: sequences, inputs: {x: [3, 4, 7], target: [3, 7], weight: [4]}}
  - {name: images, inputs: {x: [2, 5, 3, 4], target: [2, 3, 4], weight: [5]}}
  - name: all_ignored
    inputs: {x: [3, 4], target: {shape: [3], value: -100}, weight: [4]}
    attrs: {ignore_index: -100}
errors:
  - {name: target_too_large, inputs: {x: [2, 4], target: {value: [0, 4]}}}
  - {name: target_negative, inputs: {x: [2, 4], target: {value: [-1, 2]}}}
  - {name: target_length, inputs: {x: [2, 4], target: [3]}}
  - {name: weight_length, inputs: {x: [2, 4], target: [2], weight: [3]}}
  - {name: unknown_reduction, inputs: {x: [2, 4], target: [2]}, attrs: {reduction: median}}
  - {name: floating_target, inputs: {x: [2, 4], target: {value: [0, 1], dtype: float32}}, raises: TypeError}
bench:
  - {name: vocabulary, inputs: {x: [128, 32000], target: [128]}}
