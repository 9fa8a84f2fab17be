op: scaled_matmul
alias: scaled_mm
doc: >
  (x * x_scale) @ (y * y_scale) + bias, summed in float32 or wider and returned in out_dtype. x [m, k] has the
  case's float8 dtype, and y [k, n] that or the other float8. bias is [n], in out_dtype. The scales are float32,
  finite and not negative, and their shapes say what each one covers. A scalar covers the tensor. In a matrix of
  scales, an axis of extent 1 covers the operand's whole axis; one as long as m or n has a scale for each row of x or
  column of y; and any other has one for each block_size elements, of which the last block may have fewer. With M, K
  and N for the numbers of blocks, x_scale and y_scale are: by tensor or row, [] or [m, 1] with [] or [1, n]; by block,
  [m, K] with [K, N] or [K, n], or [M, K] with [K, n].
dtypes: [float8_e4m3fn, float8_e5m2]
inputs:
  x: {alias: [a, mat_a]}
  y: {alias: [b, mat_b]}
  x_scale: {dtype: float32, range: [2 ** -10, 2], alias: scale_a}
  y_scale: {dtype: float32, range: [2 ** -10, 2], alias: scale_b}
  bias: {dtype: {like: out_dtype}, optional: true, special: false}
attrs:
  block_size: {type: int, default: 128}
  out_dtype: {type: dtype, default: float32, choices: [float32, bfloat16, float16]}
outputs:
  out: {dtype: {like: out_dtype}}
reference: products.py:scaled_matmul
formula: products.py:scaled_matmul_in_out_dtype
accuracy:
  terms: x.shape[1] + 1
x-by-row: &by_row {x: [m, k], y: [k, n], x_scale: [m, 1], y_scale: [1, n], bias: [n]}
x-by-block: &by_block
  x: [m, k]
  y: [k, n]
  x_scale: [m, ceil(k / block_size)]
  y_scale: [ceil(k / block_size), ceil(n / block_size)]
  bias: [n]
cases:
  - name: by_block
    inputs: *by_block
    sweep: {block_size: [32, 128]}
    extents: {m: [0, 1025], k: [0, 32769], n: [0, 1025]}
  - name: by_row
    inputs: *by_row
    extents: {m: [0, 1025], k: [0, 8193], n: [0, 1025]}
  - name: by_tensor
    inputs: {<<: *by_row, x_scale: [], y_scale: []}
    extents: {m: [0, 257], k: [0, 8193], n: [0, 257]}
  # Only a matrix of scales that is long both ways can be read with the wrong strides.
  - name: several_blocks
    inputs: *by_block
    attrs: {block_size: 32}
    extents: {m: [2, 7], k: [65, 96], n: [33, 64]}
  - name: microscaled
    inputs: {<<: *by_block, y_scale: [ceil(k / block_size), n]}
    attrs: {block_size: 32}
    extents: {m: [1, 65], k: [65, 257], n: [1, 65]}
  - {name: row_by_tensor, inputs: {x: [16, 48], y: [48, 16], x_scale: [16, 1], y_scale: [], bias: [16]}}
  - {name: tensor_by_column, inputs: {x: [16, 48], y: [48, 16], x_scale: [], y_scale: [1, 16], bias: [16]}}
  - {name: rows_of_several_tiles, inputs: {x: [131, 70], y: [70, 133], x_scale: [131, 1], y_scale: [1, 133], bias: [133]}}
  - {name: whole_blocks, inputs: {x: [16, 512], y: [512, 256], x_scale: [16, 4], y_scale: [4, 2], bias: [256]}}
  - {name: half_a_last_block, inputs: {x: [16, 320], y: [320, 192], x_scale: [16, 3], y_scale: [3, 2], bias: [192]}}
  - {name: one_past_a_block, inputs: {x: [1, 257], y: [257, 129], x_scale: [1, 3], y_scale: [3, 2], bias: [129]}}
  - {name: blocks_of_rows, inputs: {x: [130, 264], y: [264, 8], x_scale: [2, 3], y_scale: [3, 8], bias: [8]}}
  - name: uneven_blocks
    inputs: {x: [8, 640], y: [640, 136], x_scale: [8, 5], y_scale: [5, 2]}
    make: data.py:uneven_scales
  - name: uneven_rows
    inputs: {x: [24, 64], y: [64, 16], x_scale: [24, 1], y_scale: [1, 16]}
    make: data.py:uneven_scales
  # As a quantiser leaves them: the unscaled sums overflow float16, and the product of the scales underflows it.
  - name: full_range_rows
    inputs: {x: [16, 256], y: [256, 16], x_scale: [16, 1], y_scale: [1, 16]}
    sweep: &every_dtype {out_dtype: [float32, bfloat16, float16]}
    make: data.py:full_range
  - name: full_range_blocks
    inputs: {x: [16, 256], y: [256, 16], x_scale: [16, 2], y_scale: [2, 1]}
    sweep: *every_dtype
    make: data.py:full_range
  - name: long_sums_of_one_sign
    inputs: {x: [4, 8192], y: [8192, 8], x_scale: [4, 64], y_scale: [64, 1]}
    make: data.py:of_one_sign
  # A running sum in a half type stalls, even if it is rounded only once a block.
  - name: many_blocks_of_one_sign
    inputs: {x: [1, 65536], y: [65536, 2], x_scale: [1, 512], y_scale: [512, 1]}
    attrs: {out_dtype: bfloat16}
    make: data.py:of_one_sign
  - name: e4m3_by_e5m2
    inputs: {x: [16, 48], y: {shape: [48, 32], dtype: float8_e5m2}, x_scale: [], y_scale: []}
    dtypes: [float8_e4m3fn]
    values: {only: wide}
  - name: e5m2_by_e4m3
    inputs: {x: [16, 48], y: {shape: [48, 32], dtype: float8_e4m3fn}, x_scale: [], y_scale: []}
    dtypes: [float8_e5m2]
    values: {only: wide}
  # In a longer sum, the large values would drown a misread subnormal.
  - {name: every_code_of_x, inputs: {x: [256, 1], y: {value: [[1.5]]}, x_scale: [], y_scale: []}, values: {only: nonfinite}}
  - {name: every_code_of_y, inputs: {x: {value: [[1.5]]}, y: [1, 256], x_scale: [], y_scale: []}, values: {only: nonfinite}}
errors:
  - {name: inner_extents, inputs: {x: [3, 4], y: [5, 2], x_scale: [], y_scale: []}}
  - {name: scales_for_other_rows, inputs: {x: [3, 4], y: [4, 5], x_scale: [5, 1], y_scale: [1, 5]}}
  - {name: no_scale_for_the_last_block, inputs: {x: [3, 257], y: [257, 5], x_scale: [3, 2], y_scale: [2, 1]}}
  - {name: bias_length, inputs: {x: [3, 4], y: [4, 5], x_scale: [], y_scale: [], bias: [3]}}
bench:
  - name: projection_by_row
    inputs: {x: [512, 1024], y: [1024, 1024], x_scale: [512, 1], y_scale: [1, 1024]}
    attrs: {out_dtype: bfloat16}
  - name: projection_by_block
    inputs: {x: [512, 1024], y: [1024, 1024], x_scale: [512, 8], y_scale: [8, 8]}
    attrs: {out_dtype: bfloat16}
