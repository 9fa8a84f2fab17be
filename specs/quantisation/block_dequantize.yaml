op: block_dequantize
extends: _microscaling.yaml
doc: >
  From an OCP microscaling format, MXFP8 or MXFP4, to dtype: x * 2^(scale - 127), rounded once, and infinite if it
  overflows. x has the case's dtype. Each block_size elements along axis share a scale, and the last block may have
  fewer, so scale has the shape of x but for the number of blocks along axis. It is uint8 and holds E8M0 codes: 0 stands
  for 2^-127, and 255 makes the whole block NaN, its zeros too.
dtypes: [float8_e4m3fn, float8_e5m2, float4_e2m1fn]
inputs:
  x: {}
  scale: {dtype: uint8, range: [115, 135]}
attrs:
  dtype: {type: dtype, default: float32, choices: &results [float32, bfloat16, float16], alias: out_dtype}
outputs:
  out: {dtype: {like: dtype}}
reference: microscaling.py:block_dequantize
cases:
  - name: rows
    inputs: {x: [..., n], scale: [..., ceil(n / block_size)]}
  # Only a matrix of scales that is long both ways can be read with the wrong strides.
  - name: columns
    inputs: {x: [a, n, b], scale: [a, ceil(n / block_size), b]}
    attrs: {axis: 1}
    extents: {a: [0, 9], n: [65, 257], b: [0, 65]}
  - name: several_blocks
    inputs: {x: [m, n], scale: [m, ceil(n / block_size)]}
    extents: {m: [2, 7], n: [65, 96]}
  - {name: first_axis, inputs: {x: [65, 3], scale: [3, 3]}, attrs: {block_size: 32}, sweep: {axis: [0, -2]}}
  - name: every_scale
    inputs: {x: [64, 128], scale: [64, 4]}
    attrs: {block_size: 32}
    sweep: {dtype: *results}
    make: blocks.py:every_scale
    values: {only: wide}
  - name: every_code
    inputs: {x: [4, 64], scale: {shape: [4, 2], range: [126, 128]}}
    attrs: {block_size: 32}
    values: {only: nonfinite}
errors:
  - {name: no_scale_for_the_last_block, inputs: {x: [3, 65], scale: [3, 2]}}
  - {name: scales_for_other_rows, inputs: {x: [3, 64], scale: [2, 2]}}
  - {name: axis_out_of_range, inputs: {x: [3, 32], scale: [3, 1]}, sweep: {axis: [2, -3]}}
  - {name: no_block_size, inputs: {x: [3, 32], scale: [3, 1]}, attrs: {block_size: 0}}
bench:
  - {name: weights, inputs: {x: [1024, 4096], scale: [1024, 128]}, attrs: {dtype: bfloat16}}
