op: rope
doc: >
  Rotary position embedding of x, [batch, heads, length, width], by cos and sin, [length, width / 2].
  Each pair (a, b) becomes (a * cos - b * sin, a * sin + b * cos). The pairs are elements i and i + width / 2,
  or neighbours if interleaved. With positions, [batch, length], cos and sin may have any number of rows, and
  x[b, :, t] takes their row positions[b, t]. Positions may repeat, and come in any order.
inputs:
  x: {grad: true}
  cos: &table {range: [-1, 1 + 1e-12]}
  sin: *table
  positions: {optional: true, dtype: [int64, int32], range: [0, "cos.shape[0]"], alias: position_ids}
attrs:
  interleaved: {type: bool, default: false}
reference: rope.py:rope
accuracy: {terms: 2}
cases:
  - name: heads
    inputs: {x: [b, h, n, 2 * d], cos: [n, d], sin: [n, d]}
    extents: {b: [0, 65], h: [0, 65], n: [0, 8193], d: [1, 1025]}
  - name: at_positions
    inputs: {x: [b, h, n, 2 * d], cos: [rows, d], sin: [rows, d], positions: [b, n]}
    extents: {b: [0, 65], h: [0, 65], n: [0, 1025], d: [1, 257], rows: [1, null]}
    where: positions is not None
  - name: one_token_each
    inputs: {x: [3, 4, 1, 16], cos: &long [300, 8], sin: *long, positions: {value: [[299], [0], [257]]}}
    sweep: {interleaved: [false, true]}
    where: positions is not None
  # The shapes would do without positions too.
  - name: packed_documents
    inputs: {x: [2, 3, 5, 8], cos: &short [5, 4], sin: *short, positions: {value: [[0, 1, 2, 0, 1], [0, 0, 1, 2, 4]]}}
errors:
  - {name: odd_width, inputs: {x: [1, 2, 3, 5], cos: [3, 2], sin: [3, 2]}}
  - {name: table_length, inputs: {x: [1, 2, 3, 4], cos: [2, 2], sin: [2, 2]}}
  - {name: table_width, inputs: {x: [1, 2, 3, 4], cos: [3, 4], sin: [3, 4]}}
  - {name: position_too_large, inputs: {<<: &given {x: [1, 2, 3, 4], cos: [6, 2], sin: [6, 2]}, positions: {value: [[0, 6, 1]]}}}
  - {name: position_negative, inputs: {<<: *given, positions: {value: [[0, -1, 1]]}}, may_accept: true}
  - {name: positions_shape, inputs: {<<: *given, positions: [1, 2]}}
  - {name: floating_positions, inputs: {<<: *given, positions: {value: [[0, 1, 2]], dtype: float32}}, raises: TypeError}
bench:
  - {name: queries, inputs: {x: [1, 32, 1024, 128], cos: [1024, 64], sin: [1024, 64]}}
