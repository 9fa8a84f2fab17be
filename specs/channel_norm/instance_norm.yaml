op: instance_norm
extends: ../row_norm/_norm.yaml
doc: >
  (x - mean) / sqrt(var + eps) * weight + bias on [N, C, ...], of rank 3 or more. Each channel of each sample has
  its own mean and biased variance, of more than one value. weight and bias are finite, with one element a channel.
  There are no running statistics.
inputs:
  weight: &parameter {grad: true, optional: true, special: false}
  bias: *parameter
reference: channel_norm.py:instance_norm
accuracy: {terms: "prod(x.shape[2:])"}
where: prod(x.shape[2:]) > 1
cases:
  - name: images
    inputs: {x: [b, c, h, w], weight: [c], bias: [c]}
    extents: {b: [0, 1025], c: [1, 1025], h: [1, 65], w: [1, null]}
  - {name: sequences, inputs: {x: [3, 5, 7], weight: [5], bias: [5]}}
  - {name: volumes, inputs: {x: [2, 6, 3, 2, 4], weight: [6], bias: [6]}}
errors:
  - {name: bias_length, inputs: {x: [2, 4, 4], bias: [3]}}
  - {name: no_positions, inputs: {x: [2, 4]}, may_accept: true}
bench:
  - {name: feature_maps, inputs: {x: [8, 64, 64, 64], weight: [64], bias: [64]}}
