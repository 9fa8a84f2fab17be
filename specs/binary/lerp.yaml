op: lerp
doc: >
  x + weight (end - x), all three broadcast. weight is a tensor, and may lie outside [0, 1]. The usual ways to write
  it differ in what overflows, so it is unspecified where (|x| + |end|) (1 + |weight|) is past the dtype's range,
  infinity included. NaN in any input gives NaN.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  x: {grad: true, alias: start}
  end: {grad: true, alias: y}
  weight: {grad: true}
elementwise: true
reference: lerp.py:lerp
values: {without: [pos_inf, neg_inf_row, neg_inf_block]}
cases:
  - {name: same_shape, inputs: {x: [..., n], end: [..., n], weight: [..., n]}}
  - {name: one_weight, inputs: {x: [m, 3], end: [m, 3], weight: {shape: [], range: [0, 1]}}, extents: {m: [0, 1025]}}
  - {name: all_sides, inputs: {x: [7, 1, 1], end: [4, 1], weight: [2, 1, 1, 5]}}
  - {name: weight_is_largest, inputs: {x: [], end: [17], weight: [4, 17]}}
  - {name: rank_0, inputs: {x: [], end: [], weight: []}}
errors:
  - {name: shapes_differ, inputs: {x: [2, 3], end: [2, 4], weight: []}}
  - {name: weight_differs, inputs: {x: [2, 3], end: [2, 3], weight: [2]}}
