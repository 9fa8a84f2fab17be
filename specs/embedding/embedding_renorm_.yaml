op: embedding_renorm_
doc: >
  Each row of weight that x names, once however often it is named, is multiplied by max_norm / (norm + 1e-7)
  if its norm is above max_norm. Every other row keeps its bits. Negative ids count from the end.
  A row that holds NaN is left alone under the 2-norm, and is unspecified under the others.
dtypes: [float32, float64, complex64, complex128]
inputs:
  x: {dtype: [int64, int32], range: ["-weight.shape[0]", "weight.shape[0]"]}
  weight: {}
attrs:
  max_norm: {type: float, try: [1.25, 0, 40]}
  norm_type: {type: float, default: 2, try: [0.5, 1, 3, 0, -1, inf, -inf]}
outputs:
  out: {is: weight}
reference: embedding.py:embedding_renorm_
accuracy: {exact: embedding.py:kept_rows, terms: "weight.shape[1]"}
where: weight.shape[-1] > 0 or 0 <= norm_type < inf
cases:
  - name: any_ids
    inputs: {x: [..., n], weight: [v, d]}
  - name: six_of_ten
    inputs: {x: {value: [[1, 2, 3], [4, 5, 6]]}, weight: {shape: [10, 4], range: [0, 10]}}
    attrs: {max_norm: 5, norm_type: 2}
  - name: at_the_limit
    inputs: {x: {value: [0, 1, -1]}, weight: {value: [[3, 4], [0, -4], [6, 8]]}}
    attrs: {max_norm: 4, norm_type: inf}
  - {name: one_id, inputs: {x: [], weight: [5, 3]}}
errors:
  - {name: id_too_large, inputs: {x: {value: [0, 5]}, weight: [5, 3]}, raises: ValueError}
  - {name: id_too_small, inputs: {x: {value: [-6]}, weight: [5, 3]}, raises: ValueError}
  - {name: floating_ids, inputs: {x: {value: [0, 1], dtype: float32}, weight: [5, 3]}, raises: [ValueError, TypeError]}
