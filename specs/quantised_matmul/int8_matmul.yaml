op: int8_matmul
alias: int_mm
doc: >
  The product of x [m, k] and y [k, n], exact in int32. y is int8, and x, whose dtype is the case's, is int8 or
  uint8. Every value may occur, -128 too. k is at most 65,536, so that no sum leaves int32.
dtypes: [int8, uint8]
inputs:
  x: {alias: [input, a]}
  y: {dtype: int8, alias: [mat2, b]}
outputs:
  out: {dtype: int32}
reference: products.py:int8_matmul
cases:
  - name: matrices
    inputs: {x: [m, k], y: [k, n]}
    extents: {m: [0, 8193], k: [0, 65536], n: [0, 8193]}
  - {name: several_tiles, inputs: {x: [67, 133], y: [133, 70]}, make: data.py:any_bytes}
  - {name: whole_tiles, inputs: {x: [32, 256], y: [256, 64]}, make: data.py:any_bytes}
  - {name: one_row, inputs: {x: [1, 512], y: [512, 48]}, make: data.py:any_bytes}
  # Two such products overflow int16, and a thousand of them pass 2^24, where float32 drops the last bit.
  - {name: ends, inputs: {x: [9, 35], y: [35, 10]}, make: data.py:near_the_ends}
  - {name: ends_past_float32, inputs: {x: [9, 1155], y: [1155, 10]}, make: data.py:near_the_ends}
  - {name: ends_in_whole_tiles, inputs: {x: [32, 2048], y: [2048, 32]}, make: data.py:near_the_ends}
  - {name: ends_in_one_row, inputs: {x: [1, 4096], y: [4096, 16]}, make: data.py:near_the_ends}
  - {name: ends_fill_int32, inputs: {x: [4, 65536], y: [65536, 4]}, make: data.py:near_the_ends}
errors:
  - {name: inner_extents, inputs: {x: [3, 4], y: [5, 2]}}
  - {name: inner_extent_of_one, inputs: {x: [3, 1], y: [5, 2]}}
  - {name: rank_0, inputs: {x: [], y: [1, 3]}}
  - {name: floating, inputs: {x: {shape: [3, 4], dtype: float32}, y: [4, 2]}, raises: [TypeError, ValueError]}
bench:
  - {name: projection, inputs: {x: [512, 1024], y: [1024, 1024]}}
  - {name: decode, inputs: {x: [1, 4096], y: [4096, 4096]}}
