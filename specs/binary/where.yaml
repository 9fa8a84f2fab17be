op: where
doc: x where condition is true and y elsewhere, all three broadcast. A NaN that is not chosen leaves no trace.
dtypes:
  [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool,
   complex64, complex128, float8_e4m3fn, float8_e5m2, float4_e2m1fn, int4, uint4]
inputs:
  condition: {dtype: bool}
  x: {grad: true}
  y: {grad: true}
elementwise: true
reference: selection.py:where
accuracy: {exact: true}
cases:
  - {name: same_shape, inputs: {condition: [..., n], x: [..., n], y: [..., n]}}
  - {name: masked_fill, inputs: {condition: [m, 1], x: [m, 3], y: []}}
  - {name: all_sides, inputs: {condition: [7, 1, 1], x: [4, 1], y: [2, 1, 1, 5]}}
  - {name: condition_is_largest, inputs: {condition: [4, 17], x: [], y: [17]}}
  - {name: one_condition, inputs: {condition: [], x: [3, 5], y: [3, 5]}}
  - {name: rank_0, inputs: {condition: [], x: [], y: []}}
errors:
  - {name: shapes_differ, inputs: {condition: [2, 3], x: [2, 3], y: [2, 4]}}
  - {name: condition_differs, inputs: {condition: [2], x: [2, 3], y: [2, 3]}}
