dtypes: [float32, float64, complex64, complex128]
inputs:
  x: {grad: true, special: false, alias: A}
extents: {...: [0, 65], n: [0, 129]}
values: {only: [normal, same_sign, tiny, wide, large, ties, zero_one]}
