op: int4_matmul
doc: >
  x [..., k] times the transpose of (weight - zero_point) * scale, in the dtype of x. weight is [n, k], as in linear,
  and int4 or uint4, one element to a byte. Each group_size elements of one of its rows share a scale and a zero point,
  and the last group may have fewer, so both are [n, ceil(k / group_size)]. scale has the dtype of x, and may be 0 or
  negative. zero_point has the dtype of weight, and the difference does not wrap. If absent it is the middle of the
  range: 0 for int4, and 8 for uint4. A row of x with an infinity may give NaN or either infinity.
  Only x has a gradient.
inputs:
  x: {grad: true, alias: input}
  weight: {dtype: [int4, uint4]}
  scale: {range: [2 ** -8, 2 ** -2], alias: scales}
  zero_point: {dtype: {like: weight}, optional: true, alias: zero_points}
attrs:
  group_size: {type: int, default: 32, try: [128, 16], alias: block_size}
reference: products.py:int4_matmul
formula: products.py:int4_matmul_by_codes
accuracy:
  terms: x.shape[-1]
  grad_terms: weight.shape[0]
x-grouped: &grouped
  x: [..., k]
  weight: [n, k]
  scale: [n, ceil(k / group_size)]
  zero_point: [n, ceil(k / group_size)]
cases:
  - name: rows
    inputs: *grouped
    extents: {...: [0, 1025], k: [0, 32769], n: [0, 1025]}
  # Only a matrix of scales that is long both ways can be read with the wrong strides.
  - name: several_groups
    inputs: {<<: *grouped, x: [m, k]}
    attrs: {group_size: 32}
    extents: {m: [1, 7], k: [65, 96], n: [2, 9]}
  - name: whole_tiles
    inputs: {x: [16, 256], weight: [64, 256], scale: [64, 4], zero_point: [64, 4]}
    attrs: {group_size: 64}
  - name: one_row
    inputs: {x: [1, 1024], weight: [16, 1024], scale: [16, 8], zero_point: [16, 8]}
    attrs: {group_size: 128}
  - name: long_groups
    inputs: {x: [2, 1536], weight: [4, 1536], scale: [4, 3], zero_point: [4, 3]}
    attrs: {group_size: 512}
  # Packed two to a byte, these rows of weights and of zero points each end in half a byte.
  - name: odd_counts
    inputs: {x: [35, 97], weight: [33, 97], scale: [33, 3], zero_point: [33, 3]}
    attrs: {group_size: 48}
  - name: unsigned
    inputs: {x: [4, 80], weight: {shape: [8, 80], dtype: uint4}, scale: [8, 3], zero_point: [8, 3]}
    attrs: {group_size: 32}
  - name: unsigned_about_8
    inputs: {x: [4, 80], weight: {shape: [8, 80], dtype: uint4}, scale: [8, 3]}
    attrs: {group_size: 32}
  - name: uneven_groups
    inputs: {x: [8, 176], weight: [24, 176], scale: [24, 6], zero_point: [24, 6]}
    attrs: {group_size: 32}
    make: data.py:uneven_groups
  # A running sum in a half type stalls, even if it is rounded only once a group.
  - name: many_groups_of_one_sign
    inputs: {x: [1, 16384], weight: [2, 16384], scale: [2, 1024], zero_point: [2, 1024]}
    attrs: {group_size: 16}
    make: data.py:above_the_zero_points
errors:
  - {name: inner_extents, inputs: {x: [3, 32], weight: [2, 64], scale: [2, 2]}}
  - {name: no_scale_for_the_last_group, inputs: {x: [3, 65], weight: [4, 65], scale: [4, 2]}}
  - {name: zero_point_shape, inputs: {x: [3, 64], weight: [4, 64], scale: [4, 2], zero_point: [4, 3]}}
  - {name: no_group_size, inputs: {x: [3, 64], weight: [4, 64], scale: [4, 2]}, attrs: {group_size: 0}}
bench:
  - name: decode
    inputs: {x: [1, 4096], weight: [4096, 4096], scale: [4096, 32], zero_point: [4096, 32]}
    attrs: {group_size: 128}
  - name: prefill
    inputs: {x: [256, 1024], weight: [1024, 1024], scale: [1024, 8], zero_point: [1024, 8]}
    attrs: {group_size: 128}
