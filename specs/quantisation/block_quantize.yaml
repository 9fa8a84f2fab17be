op: block_quantize
extends: _microscaling.yaml
doc: >
  x in an OCP microscaling format: MXFP8 or MXFP4. Each block_size elements along axis share a scale, and the last
  block may have fewer. The scale is 2^e, where e = floor(log2(max |x|)) - emax, and at least -127; emax is 8 for
  float8_e4m3fn, 15 for float8_e5m2 and 2 for float4_e2m1fn. out has the shape of x, and is x / 2^e in dtype, rounded
  with ties to even and clamped to its finite range. scale is uint8 and holds the E8M0 code e + 127; along axis its extent
  is the number of blocks. A block of zeros may have any code but 255, which stands for NaN. A block that holds NaN or
  infinity may have the code 255 and any elements. Under another code, its finite elements are rounded as usual, NaN
  stays NaN, and an infinity must come back as NaN or as too large for float32.
dtypes: [float16, bfloat16, float32]
inputs:
  x: {alias: input}
attrs:
  dtype: {type: dtype, default: float8_e4m3fn, choices: &formats [float8_e4m3fn, float8_e5m2, float4_e2m1fn]}
outputs:
  out: {dtype: {like: dtype}}
  scale: {dtype: uint8}
reference: microscaling.py:block_quantize
properties: microscaling.py:open_blocks_are_sound
cases:
  - name: rows
    inputs: {x: [..., n]}
  - name: columns
    inputs: {x: [a, n, b]}
    attrs: {axis: 1}
    extents: {a: [0, 9], n: [33, 257], b: [0, 65]}
    values: {only: [normal, wide, nan_middle]}
  - {name: each_axis, inputs: {x: [33, 34, 3]}, sweep: {axis: [0, 2, -2]}, make: blocks.py:telling_maxima}
  - {name: telling_maxima, inputs: {x: [48, 256]}, sweep: {dtype: *formats}, make: blocks.py:telling_maxima}
  - {name: short_last_block, inputs: {x: [65, 70]}, sweep: {dtype: *formats}, make: blocks.py:telling_maxima}
  - {name: every_turn, inputs: {x: [16, 128]}, sweep: {dtype: *formats}, make: blocks.py:at_every_turn}
  - {name: spoilt_blocks, inputs: {x: [24, 104]}, sweep: {dtype: *formats}, make: blocks.py:some_spoilt}
errors:
  - {name: rank_0, inputs: {x: []}}
  - {name: axis_out_of_range, inputs: {x: [3, 32]}, sweep: {axis: [2, -3]}}
  - {name: no_block_size, inputs: {x: [3, 32]}, sweep: {block_size: [0, -32]}}
bench:
  - {name: activations, inputs: {x: [1024, 4096]}}
