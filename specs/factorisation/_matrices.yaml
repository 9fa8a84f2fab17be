dtypes: [float32, float64, complex64, complex128]
inputs:
  x: {grad: true, special: false, alias: A}
extents: {...: [0, 33], n: [0, 65]}
values: {only: [normal, same_sign, tiny, wide, large, offset, constant, zeros, ties, zero_one]}
errors:
  - {name: rank_1, inputs: {x: [3]}}
