op: group_norm
extends: ../row_norm/_norm.yaml
doc: >
  (x - mean) / sqrt(var + eps) * weight + bias on [N, C, ...]. Each sample's channels form `groups` runs,
  and each run has its own mean and biased variance. weight and bias are finite, with one element a channel.
inputs:
  weight: &parameter {grad: true, optional: true, special: false}
  bias: *parameter
attrs:
  groups: {type: int, try: [2, 1], alias: num_groups}
reference: channel_norm.py:group_norm
accuracy: {terms: "prod(x.shape[1:]) // groups"}
cases:
  - name: images
    inputs: {x: [b, groups * c, h, w], weight: [groups * c], bias: [groups * c]}
    extents: {b: [0, 1025], c: [1, 1025], h: [1, 65], w: [1, null]}
  - name: sequences
    inputs: {x: [3, 12, 7], weight: [12], bias: [12]}
    sweep: {groups: [1, 3, 4, 12]}
  - {name: vectors, inputs: {x: [3, 8], weight: [8], bias: [8]}}
  - {name: volumes, inputs: {x: [2, 6, 3, 2, 4], weight: [6], bias: [6]}}
errors:
  - {name: bias_length, inputs: {x: [2, 4, 4], bias: [3]}}
  - {name: uneven_groups, inputs: {x: [2, 6, 4]}, sweep: {groups: [4, 0]}}
