op: segment_reduce
doc: >
  The first axis of x is cut into consecutive segments, whose sizes are the integer vector lengths, and each is reduced
  along that axis to one row of the result. max and min pass NaN on, and ties may share the gradient in any way. An empty
  segment has a sum of 0 and a product of 1. Its mean may be NaN or 0. Its max may be -inf, the lowest finite number or
  0, and its min likewise. A product that could leave float32's range on the way is unspecified.
inputs:
  x: {grad: true, alias: data}
  lengths: {dtype: [int64, int32], range: [0, "x.shape[0] + 1"]}
attrs:
  reduce: {type: str, choices: [sum, mean, max, min, prod]}
reference: segment.py:segment_reduce
accuracy: {exact: 'reduce in ("max", "min")', terms: segment.py:longest_segment}
x-each: &each {reduce: [sum, mean, max, min, prod]}
cases:
  - name: rows
    inputs: {x: [n, d], lengths: [s]}
    extents: {n: [0, 8193], d: [0, 1025], s: [1, 1025]}
    make: segment.py:cut_at_random
  - {name: empty_segments, inputs: {x: [11, 3], lengths: {value: [0, 4, 0, 0, 1, 6, 0]}}, sweep: *each}
  - {name: vector, inputs: {x: [40], lengths: {value: [5, 2, 7, 3, 6, 4, 8, 5]}}, sweep: *each}
  - {name: planes, inputs: {x: [6, 2, 3], lengths: {value: [1, 3, 2]}}}
  - name: long_segments
    inputs: {x: [4400, 2], lengths: {value: [300, 4100]}}
    sweep: {reduce: [sum, mean]}
    values: {only: same_sign}
errors:
  - {name: too_few_rows, inputs: {x: [5, 2], lengths: {value: [2, 4]}}}
  - {name: rows_left_over, inputs: {x: [5, 2], lengths: {value: [2, 2]}}}
  - {name: negative_length, inputs: {x: [5, 2], lengths: {value: [6, -1]}}}
  - {name: unknown_reduction, inputs: {x: [5, 2], lengths: {value: [2, 3]}}, attrs: {reduce: median}}
  - {name: floating_lengths, inputs: {x: [5, 2], lengths: {value: [2, 3], dtype: float32}}, raises: TypeError}
