op: batch_norm
extends: ../row_norm/_norm.yaml
doc: >
  (x - mean) / sqrt(var + eps) * weight + bias on [N, C, ...], channel by channel. Where mean and var are
  both absent, they are the batch's mean and biased variance, of more than one value. Given ones are not
  updated and have no gradient. Only x may hold NaN or infinity.
inputs:
  mean: {optional: true, special: false, alias: running_mean}
  var: {optional: true, range: [0, inf], alias: running_var}
  weight: &parameter {grad: true, optional: true, special: false}
  bias: *parameter
reference: channel_norm.py:batch_norm
accuracy: {terms: "x.size // max(x.shape[1], 1) if mean is None else 1"}
where: (var is None and x.size != x.shape[1]) if mean is None else var is not None
cases:
  - name: batch_statistics
    inputs: {x: [b, c, h, w], weight: [c], bias: [c]}
    extents: {b: [0, 8193], c: [1, 1025], h: [1, 65], w: [1, null]}
  - name: given_statistics
    inputs: {x: [2, k, 2, n], mean: [k], var: [k], weight: [k], bias: [k]}
    extents: {k: [1, 257], n: [1, 1025]}
  - {name: vectors, inputs: {x: [9, 5], mean: &five [5], var: *five, weight: *five, bias: *five}}
  - {name: vector_batch, inputs: {x: [9, 5], weight: *five, bias: *five}}
  - {name: sequence_batch, inputs: {x: [3, 5, 7], weight: *five, bias: *five}}
errors:
  - {name: mean_without_var, inputs: {x: [2, 4, 3], mean: [4]}}
  - {name: statistics_length, inputs: {x: [2, 4, 3], mean: [3], var: [3]}}
