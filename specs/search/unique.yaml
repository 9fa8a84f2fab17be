op: unique
doc: >
  The distinct elements of all of x, as a vector in ascending order; then inverse, in the shape of x, with each
  element's place in that vector; then how often each occurs. The last two are int64. -0 equals 0, and either may
  stand for both. A NaN comes last. Libraries differ on whether several NaNs are one value, so no case has more than one.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool]
inputs:
  x: {alias: input}
outputs:
  values: {}
  inverse: {dtype: int64}
  counts: {dtype: int64}
reference: search.py:unique
accuracy: {exact: true, terms: 1}
cases:
  - name: any_shape
    inputs: {x: [..., n]}
    make: search.py:with_repeats
  - name: as_drawn
    inputs: {x: [3, m]}
    extents: {m: [0, 1025]}
    make: search.py:one_nan_at_most
    values: {only: [normal, zero_one]}
  - {name: one_value, inputs: {x: {shape: [4099], value: 1}}}
  - name: signed_zeros
    inputs: {x: {value: [0.0, -0.0, 1, -0.0, -1, 0.0, inf, -inf, inf]}}
    dtypes: [float16, bfloat16, float32, float64]
  - name: neighbours
    inputs: {x: {value: [1.0000001192092896, 1, 1.0000000000000002, 1, 1e-30, 0, 2e-30]}}
    dtypes: [float32, float64]
  - {name: scalar, inputs: {x: []}}
