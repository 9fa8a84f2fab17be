op: bincount
doc: >
  For each whole number from 0 to the largest element of the vector x, or to minlength - 1 if that is more, how often
  it occurs in x, as int64. With weights, which has the shape of x, it is the sum of the weights at those places, in
  the dtype of weights. x holds no negative number. The case's dtype is that of weights, or else that of x.
dtypes: [float16, bfloat16, float32, float64, uint8, int32, int64]
inputs:
  x: {range: [0, 11], alias: input}
  weights: {optional: true}
attrs:
  minlength: {type: int, default: 0, try: [3, 40]}
outputs:
  out: {integer_dtype: int64}
reference: segment.py:bincount
accuracy: {terms: segment.py:fullest_bin, exact_sums: true}
x-counted: &counted {dtypes: [uint8, int32, int64]}
x-weighted: &weighted {dtypes: [float16, bfloat16, float32, float64], where: weights is not None}
cases:
  - {<<: *counted, name: counts, inputs: {x: [n]}}
  - {<<: *weighted, name: weighted, inputs: {x: {shape: [n], dtype: [int64, int32]}, weights: [n]}}
  - {<<: *counted, name: many_bins, inputs: {x: {shape: [1025], range: [0, 70001]}}}
  - {<<: *weighted, name: many_weighted_bins, inputs: {x: {shape: [1025], range: [0, 5000], dtype: int64}, weights: [1025]}}
  - {<<: *counted, name: last_byte, inputs: {x: {value: [255, 2, 255]}}}
  - {<<: *counted, name: one_bin, inputs: {x: {shape: [4099], value: 0}}}
  - {name: count_past_float32, inputs: {x: {shape: [2 ** 24 + 3], value: 1}}, attrs: {minlength: 0}, dtypes: [uint8]}
errors:
  - {name: negative, inputs: {x: {value: [1, -1]}}, dtypes: [int32, int64]}
  - {<<: *counted, name: matrix, inputs: {x: [2, 3]}}
  - {<<: *counted, name: negative_minlength, inputs: {x: [3]}, attrs: {minlength: -1}}
  - {<<: *weighted, name: unequal_lengths, inputs: {x: {shape: [3], dtype: int64}, weights: [4]}}
  - {name: floating, inputs: {x: {value: [0, 1]}}, raises: TypeError, dtypes: [float32]}
bench:
  - {name: tokens_by_expert, inputs: {x: {shape: [1048576], range: [0, 64]}}, attrs: {minlength: 64}, dtypes: [int64]}
