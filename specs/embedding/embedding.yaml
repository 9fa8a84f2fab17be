op: embedding
doc: >
  The rows of weight that x names, and zeros where x is padding_idx (counted from the end if negative).
  With a max_norm other than 0, embedding_renorm_ is first applied to weight in place; the gradient ignores that.
  scale_grad_by_freq divides each row's gradient by the number of times x names it.
  A norm past the range of the dtype is unspecified.
  sparse only lets the gradient be an optest.RowSparse.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  x: {dtype: [int64, int32], range: [0, "weight.shape[0]"], alias: input}
  weight:
    grad: true
    mutates: max_norm is not None
    accuracy: {exact: embedding.py:kept_rows}
attrs:
  padding_idx: {type: int, default: null, try: [0, -1, "weight.shape[0] // 2"]}
  max_norm: {type: float, default: null, try: [1.25]}
  norm_type: {type: float, default: 2, try: [1, 3]}
  sparse: {type: bool, default: false}
  scale_grad_by_freq: {type: bool, default: false}
reference: embedding.py:embedding
grad_reference: embedding.py:embedding_grad
make: embedding.py:norms_in_range
accuracy: {exact: max_norm is None, terms: "weight.shape[1]", grad_terms: x.size}
where: not (sparse and scale_grad_by_freq) and (padding_idx is None or weight.shape[0] > 0)
cases:
  - name: any_ids
    inputs: {x: [..., n], weight: [v, d]}
  - name: one_id
    inputs: {x: [], weight: [5, 3]}
  - name: renormed
    inputs: {x: [3, 4], weight: [9, 5]}
    attrs: {max_norm: 2}
    sweep: {norm_type: [0.5, 1, 2, 3, inf]}
  - name: sparse_table
    inputs: {x: [6, 4], weight: [128, 100]}
    attrs: {sparse: true}
errors:
  - {name: id_too_large, inputs: {x: {value: [0, 5]}, weight: [5, 3]}, raises: ValueError}
  - {name: id_negative, inputs: {x: {value: [-1, 2]}, weight: [5, 3]}, raises: ValueError}
  - {name: weight_rank, inputs: {x: [2], weight: [5, 3, 2]}, raises: ValueError}
  - name: padding_out_of_range
    inputs: {x: {shape: [6, 4], dtype: int32}, weight: [128, 100]}
    attrs: {sparse: true}
    sweep: {padding_idx: [128, 129, -129, -256]}
    raises: ValueError
  - {name: floating_ids, inputs: {x: {value: [0, 1], dtype: float32}, weight: [5, 3]}, raises: TypeError}
  - name: sparse_by_frequency
    inputs: {x: [2], weight: [5, 3]}
    attrs: {sparse: true, scale_grad_by_freq: true}
    raises: ValueError
bench:
  - {name: tokens, inputs: {x: [8, 512], weight: [16000, 768]}}
