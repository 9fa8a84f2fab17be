dtypes: [float32, float64, complex64, complex128]
inputs:
  x: {grad: true, alias: input}
attrs:
  n: {type: int, default: null, try: [1, 6, 13]}
  axis: {type: int, default: -1, try: [0], alias: dim}
  norm: {type: str, default: backward, choices: [backward, ortho, forward]}
accuracy:
  terms: max(x.shape[axis], out.shape[axis])
cases:
  - name: rows
    inputs: {x: [..., m]}
    extents: {...: [0, 257], m: [1, 257]}
    where: x.shape[axis] > 0
  - {name: middle_axis, inputs: {x: [3, 10, 4]}, attrs: {axis: -2}}
  - {name: padded, inputs: {x: [2, 37]}, attrs: {n: 128, axis: 1}}
  # Lengths at which a library changes its algorithm: many small factors, a large prime one, a long radix-2 chain.
  - &long {name: mixed_radix, inputs: {x: [2, 1155]}, attrs: {n: null, axis: -1, norm: backward}}
  - {<<: *long, name: prime, inputs: {x: [2, 521]}}
  - {<<: *long, name: power_of_two, inputs: {x: [4096]}}
errors:
  - {name: rank_0, inputs: {x: []}}
  - {name: axis_out_of_range, inputs: {x: [3, 4]}, attrs: {axis: 2}}
  - {name: no_points, inputs: {x: [3, 4]}, attrs: {n: 0}}
  - {name: negative_length, inputs: {x: [3, 4]}, attrs: {n: -2}}
bench:
  - {name: frames, inputs: {x: [1024, 512]}}
