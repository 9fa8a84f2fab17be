op: normalize
doc: >
  x / max(norm, eps), where norm is the vector_norm of order p along axis. A NaN makes its whole run NaN, and a run
  of zeros stays so. Where the norm is under eps, the gradient is that of x / eps.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  x: {grad: true, alias: input}
attrs:
  p: {type: float, default: 2, try: [1, inf, 3], alias: ord}
  axis: {type: int, default: 1, try: [-1, 0], alias: dim}
  eps: {type: float, default: 1e-12, try: [1.7], alias: epsilon}
reference: distance.py:normalize
accuracy: {terms: "x.shape[axis]"}
where: -x.ndim <= axis < x.ndim and (x.size > 0 or p < inf)
cases:
  - {name: rows, inputs: {x: [m, n]}}
  - {name: any_rank, inputs: {x: [..., k]}, extents: {k: [0, 257]}}
  - {name: channels, inputs: {x: [2, 33, 3, 5]}}
  - {name: around_eps, inputs: {x: {value: [[0, 0], [0.3, -0.4], [3, 4], [-1, 0.5]]}}, attrs: {eps: 1.7}}
errors:
  - {name: axis_out_of_range, inputs: {x: [2, 3]}, sweep: {axis: [2, -3]}}
  - {name: integer_input, inputs: {x: {shape: [2, 3], dtype: int32}}, raises: TypeError, may_accept: true}
bench:
  - {name: embeddings, inputs: {x: [4096, 1024]}}
