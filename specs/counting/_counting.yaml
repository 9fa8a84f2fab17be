extends: ../reduction/_axes.yaml
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool, complex64, complex128]
inputs:
  x: {grad: false}
cases:
  # A sum of the first row cancels, and one of the second wraps to 0 in 8 bits, as its product does.
  - name: sums_to_zero
    inputs: {x: {value: [[1, -1, 0, 0], [64, 64, 64, 64], [0, 0, 0, 0], [0, -2, 0, 0]]}}
    attrs: {axis: -1}
    make: counting.py:as_written
  - name: count_wraps
    inputs: {x: {shape: [2, 256], value: 1}}
    attrs: {axis: -1}
    make: counting.py:as_written
