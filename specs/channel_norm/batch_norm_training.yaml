op: batch_norm_training
doc: >
  (x - mean) / sqrt(var + eps) * weight + bias on [N, C, ...], with each channel's mean and biased variance over the
  batch, of n > 1 values. It returns only that, and updates the running statistics in place: running_mean becomes
  (1 - momentum) * running_mean + momentum * mean, and running_var likewise moves towards var * n / (n - 1), as in
  PyTorch, or towards var if unbiased is false, as in ONNX and Paddle, whose own momentum is 1 less this one.
  The running statistics have no gradient. Only x may hold NaN, and nothing is infinite.
inputs:
  x: {grad: true, alias: input}
  running_mean: {mutates: true, special: false, alias: mean}
  running_var: {mutates: true, range: [0, inf], alias: var}
  weight: &parameter {grad: true, optional: true, special: false}
  bias: *parameter
attrs:
  momentum: {type: float, default: 0.1, try: [0.7, 1, 0]}
  eps: {type: float, default: 1e-5, try: [0.1], alias: epsilon}
  unbiased: {type: bool, default: true}
reference: channel_norm.py:batch_norm_training
accuracy: {terms: "x.size // x.shape[1]"}
where: x.size > x.shape[1]
# The mean of data with an infinity is infinite by a sum, and NaN by Welford's method.
values: {without: [pos_inf, neg_inf_row, neg_inf_block, nonfinite]}
cases:
  - name: images
    inputs: {x: [b, c, h, w], running_mean: [c], running_var: [c], weight: [c], bias: [c]}
    extents: {b: [1, 8193], c: [1, 1025], h: [1, 65], w: [1, null]}
  - name: two_vectors  # The two variances differ most.
    inputs: {x: [2, 5], running_mean: &five [5], running_var: *five, weight: *five, bias: *five}
  - name: sequences
    inputs: {x: [3, 5, 7], running_mean: *five, running_var: *five, weight: *five, bias: *five}
  - name: first_step
    inputs: {x: [2, 3, 2, 4, 5], running_mean: {shape: [3], value: 0}, running_var: {shape: [3], value: 1}}
errors:
  - {name: rank_1, inputs: {x: [4], running_mean: [4], running_var: [4]}}
  - {name: statistics_length, inputs: {x: [2, 4, 3], running_mean: [3], running_var: [3]}}
  - {name: weight_length, inputs: {x: [2, 4, 3], running_mean: [4], running_var: [4], weight: [3]}}
  - {name: one_value, inputs: {x: [1, 4, 1], running_mean: [4], running_var: [4]}, may_accept: true}
bench:
  - name: feature_maps
    inputs: {x: [16, 64, 56, 56], running_mean: [64], running_var: [64], weight: [64], bias: [64]}
