op: scatter_reduce
extends: _scatter.yaml
doc: >
  Like scatter_add, with a choice of reduction. Without include_self, an element of x that index names takes no
  part; one that it does not name is always kept. amax and amin pass NaN on, and ties may share the gradient in
  any way. A product that could leave float32's range on the way is unspecified, as is the mean of integers.
dtypes: [float16, bfloat16, float32, float64]
attrs:
  reduce: {type: str, choices: [sum, prod, mean, amax, amin]}
  include_self: {type: bool, default: true}
reference: scatter.py:scatter_reduce
cases:
  - name: integers
    inputs: {x: [3, 5], index: [3, 9], src: [3, 9]}
    sweep: {reduce: [sum, prod, amax, amin], include_self: [true, false]}
    dtypes: [int8, uint8, int32, int64]
  - name: complex
    inputs: {x: [3, n], index: [3, j], src: [3, j]}
    extents: {n: [0, 1025], j: [0, 1025]}
    sweep: {reduce: [sum, prod, mean]}
    dtypes: [complex64, complex128]
  - name: complex_first_axis
    inputs: {x: [3, 2], index: [9, 2], src: [9, 2]}
    attrs: {axis: 0}
    sweep: {reduce: [sum, prod, mean]}
    dtypes: [complex64, complex128]
errors:
  - {name: unknown_reduction, inputs: {x: [3], index: [2], src: [2]}, attrs: {reduce: median}}
