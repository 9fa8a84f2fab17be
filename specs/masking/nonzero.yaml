op: nonzero
doc: >
  The places of the elements of x that are not zero, in row-major order whatever the layout: a list or tuple with an
  int64 vector of coordinates for each axis, as in the Array API and PyTorch's as_tuple=True. -0 is zero. NaN is not,
  and nor is a complex number with one part that is not. x has rank 1 or more.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool, complex64, complex128]
inputs:
  x: {alias: input}
outputs:
  out: {list: true, dtype: int64}
reference: masking.py:nonzero
cases:
  - name: any_shape
    inputs: {x: [..., n]}
    make: masking.py:with_zeros
  - {name: as_drawn, inputs: {x: [3, m]}, extents: {m: [0, 8193]}, values: {only: [normal, zero_one, constant]}}
  - {name: all_zero, inputs: {x: {shape: [3, 4], value: 0}}}
  - {name: zero_in_float32, inputs: {x: {value: [0, 1e-60, -1e-300, 0]}}, dtypes: [float64, complex128]}
  - {name: zero_in_int32, inputs: {x: {value: [0, 4294967296, -1099511627776, 0]}}, dtypes: [int64]}
  - name: places_past_float32
    inputs: {x: {shape: [2 ** 24 + 9], value: false}}
    make: masking.py:true_at_the_end
    dtypes: [bool]
errors:
  - {name: scalar, inputs: {x: []}, may_accept: true}
