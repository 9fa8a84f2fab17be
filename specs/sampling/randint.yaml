op: randint
extends: _no_inputs.yaml
doc: >
  An array of this shape and dtype, of independent whole numbers that are uniform on [low, high). dtype holds them all,
  though perhaps not high itself, nor high - low.
dtypes: [int8, uint8, int32, int64]
attrs:
  low: {type: int, default: 0}
  high: {type: int}
  shape: {type: ints, alias: size}
  dtype: {type: dtype, default: int64, choices: [int64, int32, int8, uint8]}
reference: integers.py:randint
law: integers.py:randint_law
properties: integers.py:in_range_to_the_last_bit
# With no input to follow, each entry's attr dtype is the case's own.
x-int64: &int64 {shape: [128, 512], dtype: int64}
x-int32: &int32 {shape: [17, 17, 227], dtype: int32}
cases:
  - {name: digits, dtypes: int64, attrs: {high: 10, shape: [65537], dtype: int64}}
  - {name: about_zero, dtypes: int64, attrs: {<<: *int64, low: -3, high: 4}}
  - {name: one_value, dtypes: int64, attrs: {low: -7, high: -6, shape: [65537], dtype: int64}}
  - {name: few_draws, dtypes: int64, attrs: {high: 1000, dtype: int64}, sweep: {shape: [[], [3, 0]]}}
  - {name: one_or_two, dtypes: int32, attrs: {low: 1, high: 3, shape: [65537], dtype: int32}}
  - {name: negative, dtypes: int8, attrs: {low: -100, high: -95, shape: [65537], dtype: int8}}
  - {name: all_of_int8, dtypes: int8, attrs: {low: -128, high: 128, shape: [256, 256], dtype: int8}}
  - {name: all_of_uint8, dtypes: uint8, attrs: {high: 256, shape: [65536], dtype: uint8}}
  - {name: all_of_int32, dtypes: int32, attrs: {<<: *int32, low: -2 ** 31, high: 2 ** 31}}
  # With three quarters as many values as 8, 16, 24 or 32 bits have, a remainder or a product of those bits favours some.
  - {name: most_of_a_byte, dtypes: uint8, attrs: {low: 60, high: 252, shape: [257, 255], dtype: uint8}}
  - {name: most_of_a_word, dtypes: int64, attrs: *int64, sweep: {high: [3 * 2 ** 14, 3 * 2 ** 22, 3 * 2 ** 30]}}
  - {name: most_of_int32, dtypes: int32, attrs: {<<: *int32, low: -3 * 2 ** 29, high: 3 * 2 ** 29}}
  - {name: past_32_bits, dtypes: int64, attrs: {<<: *int64, low: -2 ** 40, high: 2 ** 41}}
  - {name: past_float64, dtypes: int64, attrs: {<<: *int64, high: 2 ** 62}}
  - {name: far_from_zero, dtypes: int64, attrs: {<<: *int64, low: 2 ** 60 + 1, high: 2 ** 60 + 7}}
errors:
  - {name: no_values, dtypes: int64, attrs: {low: 3, shape: [4]}, sweep: {high: [3, 2]}}
  - {name: negative_extent, dtypes: int64, attrs: {high: 3, shape: [2, -1]}}
  - {name: past_the_dtype, dtypes: uint8, attrs: {high: 300, shape: [4], dtype: uint8}, may_accept: true}
