op: linear
doc: x times the transpose of weight, plus bias. weight is [outputs, inputs].
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  x: {grad: true, alias: input}
  weight: {grad: true}
  bias: {grad: true, optional: true}
reference: products.py:linear
accuracy:
  terms: x.shape[-1] + 1
  exact_sums: true
  grad_terms: max(prod(x.shape[:-1]), weight.shape[0])
cases:
  - name: rows
    inputs: {x: [..., k], weight: [n, k], bias: [n]}
    extents: {n: [0, 8193]}
  - {name: several_tiles, inputs: {x: [67, 133], weight: [70, 133], bias: [70]}}
errors:
  - {name: inner_extents, inputs: {x: [3, 4], weight: [2, 5]}}
  - {name: bias_length, inputs: {x: [3, 4], weight: [2, 4], bias: [3]}}
  - {name: weight_rank, inputs: {x: [3, 4], weight: [2, 4, 4]}}
  - {name: rank_0, inputs: {x: [], weight: [2, 1]}}
