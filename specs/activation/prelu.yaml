op: prelu
doc: >
  x above 0, and weight times x elsewhere. x is [N, C, ...] and weight is [C], with a slope for each place along
  axis 1; or else weight is [1] or [], one slope for an x of any rank. Only x may hold NaN or infinity. At 0, any
  slope between weight and 1 is right.
inputs:
  x: {grad: true}
  weight: {grad: true, special: false}
reference: activation.py:prelu
accuracy: {terms: 1}
cases:
  - {name: images, inputs: {x: [b, c, h, w], weight: [c]}, extents: {b: [0, 8193], c: [1, 1025], h: [1, 65]}}
  - {name: one_slope, inputs: {x: [..., n], weight: [1]}, extents: {n: [0, 1025]}}
  - {name: vectors, inputs: {x: [9, 17], weight: [17]}}
  - {name: sequences, inputs: {x: [5, 5, 5], weight: [5]}}
  - {name: volumes, inputs: {x: [2, 3, 2, 4, 5], weight: [3]}}
  - {name: scalar_slope, inputs: {x: [3, 11], weight: []}}
  - {name: rank_0, inputs: {x: [], weight: [1]}}
errors:
  - {name: weight_length, inputs: {x: [2, 3, 4], weight: [2]}}
  - {name: along_the_last_axis, inputs: {x: [2, 3, 4], weight: [4]}, may_accept: true}
  - {name: no_channels, inputs: {x: [3], weight: [3]}, may_accept: true}
  - {name: weight_rank, inputs: {x: [2, 3, 4], weight: [3, 1]}, may_accept: true}
