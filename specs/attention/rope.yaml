op: rope
doc: >
  Rotary position embedding of x, [batch, heads, length, width], by cos and sin, [length, width / 2].
  Each pair (a, b) becomes (a * cos - b * sin, a * sin + b * cos). The pairs are elements i and i + width / 2,
  or neighbours if interleaved.
inputs:
  x: {grad: true}
  cos: &table {range: [-1, 1 + 1e-12]}
  sin: *table
attrs:
  interleaved: {type: bool, default: false}
reference: rope.py:rope
accuracy: {terms: 2}
cases:
  - name: heads
    inputs: {x: [b, h, n, 2 * d], cos: [n, d], sin: [n, d]}
    extents: {b: [0, 65], h: [0, 65], n: [0, 8193], d: [1, 1025]}
errors:
  - {name: odd_width, inputs: {x: [1, 2, 3, 5], cos: [3, 2], sin: [3, 2]}}
  - {name: table_length, inputs: {x: [1, 2, 3, 4], cos: [2, 2], sin: [2, 2]}}
  - {name: table_width, inputs: {x: [1, 2, 3, 4], cos: [3, 4], sin: [3, 4]}}
