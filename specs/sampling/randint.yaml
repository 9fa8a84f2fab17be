op: randint
extends: _no_inputs.yaml
doc: >
  An array of this shape and dtype, of independent whole numbers that are uniform on [low, high). dtype holds them all,
  though perhaps not high itself, nor high - low.
attrs:
  low: {type: int, default: 0}
  high: {type: int}
  shape: {type: ints, alias: size}
  dtype: {type: dtype, default: int64, choices: [int64, int32, int8, uint8]}
reference: integers.py:randint
law: integers.py:randint_law
properties: integers.py:in_range_to_the_last_bit
x-many: &many {shape: [128, 512], dtype: int64}
cases:
  - {name: digits, attrs: {high: 10, shape: [65537]}}
  - {name: about_zero, attrs: {low: -3, high: 4, shape: [16, 9, 257]}, sweep: {dtype: [int64, int32, int8]}}
  - {name: coin, attrs: {<<: *many, high: 2}}
  - {name: one_value, attrs: {<<: *many, low: -7, high: -6}}
  - {name: few_draws, attrs: {high: 1000, dtype: int64}, sweep: {shape: [[], [3, 0], [7]]}}
  - {name: all_of_int8, attrs: {<<: *many, low: -128, high: 128, dtype: int8}}
  - {name: all_of_uint8, attrs: {<<: *many, high: 256, dtype: uint8}}
  - {name: all_of_int32, attrs: {<<: *many, low: -2 ** 31, high: 2 ** 31, dtype: int32}}
  # With three quarters as many values as 8, 16, 24 or 32 bits have, a remainder or a product of those bits favours some.
  - {name: most_of_a_byte, attrs: {<<: *many, high: 192, dtype: uint8}}
  - {name: most_of_a_word, attrs: *many, sweep: {high: [3 * 2 ** 14, 3 * 2 ** 22, 3 * 2 ** 30]}}
  - {name: most_of_int32, attrs: {<<: *many, low: -3 * 2 ** 29, high: 3 * 2 ** 29, dtype: int32}}
  - {name: past_32_bits, attrs: {<<: *many, low: -2 ** 40, high: 2 ** 41}}
  - {name: past_float64, attrs: {<<: *many, high: 2 ** 62}}
  - {name: far_from_zero, attrs: {<<: *many, low: 2 ** 60 + 1, high: 2 ** 60 + 7}}
errors:
  - {name: no_values, attrs: {low: 3, shape: [4]}, sweep: {high: [3, 2]}}
  - {name: negative_extent, attrs: {high: 3, shape: [2, -1]}}
  - {name: past_the_dtype, attrs: {high: 300, shape: [4], dtype: uint8}, may_accept: true}
