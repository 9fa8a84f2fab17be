op: searchsorted
doc: >
  For each element of values, an int64: how many elements of x are below it if side is left, or not above it if side is
  right. x is an ascending vector, and values then has any shape. Or x is a stack of ascending rows, and values has the
  same leading extents, with a row for each. With sorter, which has the shape of x, it is x[sorter] along the last axis
  that ascends. -0 equals 0. x holds no NaN. A NaN in values may go at either end.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64]
inputs:
  x: {alias: [x1, sorted_sequence]}
  values: {alias: x2}
  sorter: {optional: true, dtype: int64, range: [0, "x.shape[-1]"]}
attrs:
  side: {type: str, default: left, choices: [left, right]}
outputs:
  out: {dtype: int64}
reference: search.py:searchsorted
x-sorted: &sorted {make: search.py:in_order, sweep: &sides {side: [left, right]}}
cases:
  - name: vector
    inputs: {x: [n], values: [..., j]}
    extents: {...: [0, 1025], j: [0, 8193]}
    make: search.py:in_order
  - {<<: *sorted, name: rows, inputs: {x: [2, 3, 37], values: [2, 3, 11]}}
  - {<<: *sorted, name: unsorted, inputs: {x: [37], values: [3, 11], sorter: [37]}}
  - {<<: *sorted, name: unsorted_rows, inputs: {x: [3, 17], values: [3, 11], sorter: [3, 17]}}
  - {<<: *sorted, name: one_value, inputs: {x: [9], values: []}}
  - name: signed_zeros
    inputs:
      x: {value: [-inf, -inf, -1, -0.0, -0.0, 0.0, 0.0, 1, inf, inf]}
      values: {value: [0.0, -0.0, inf, -inf, nan, 2, -2]}
    sweep: *sides
    dtypes: [float16, bfloat16, float32, float64]
errors:
  - {name: scalar, inputs: {x: [], values: [3]}}
  - {name: unequal_rows, inputs: {x: [2, 5], values: [3, 5]}}
  - {name: unknown_side, inputs: {x: [5], values: [3]}, attrs: {side: middle}}
  - {name: sorter_of_another_shape, inputs: {x: [5], values: [3], sorter: [4]}}
  - {name: sorter_out_of_range, inputs: {x: [3], values: [3], sorter: {value: [0, 3, 1]}}}
