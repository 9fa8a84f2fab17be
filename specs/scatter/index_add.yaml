op: index_add
extends: ../indexing/_indexing.yaml
doc: >
  A copy of x with alpha times slice i of source, along axis, added to slice index[i]. index is a vector, and source
  has its length on axis and the extents of x on the others. Repeated indices add up, and integers wrap.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
inputs:
  source: {grad: true, alias: src}
attrs:
  alpha: {type: [int, float], default: 1, try: [3]}
reference: index_add.py:index_add
accuracy: {exact: index_add.py:untouched, terms: index_add.py:most_terms, exact_sums: true, grad_terms: 1}
cases:
  - name: rows
    inputs: {x: [n, d], index: [j], source: [j, d]}
    attrs: {axis: 0}
    extents: {j: [0, 8193], d: [0, 1025]}
  - name: last_axis
    inputs: {x: [..., 7], index: [i], source: [..., i]}
    extents: {...: [0, 257], i: [0, 8193]}
  - {name: middle_axis, inputs: {x: [2, 5, 3], index: [9], source: [2, 9, 3]}, sweep: {axis: [1, -2]}}
  - name: fraction
    inputs: {x: [5, 3], index: [9], source: [9, 3]}
    attrs: {axis: 0, alpha: -0.375}
    dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
errors:
  - {name: index_too_large, inputs: {x: [3], index: {value: [0, 3]}, source: [2]}}
  - {name: axis_out_of_range, inputs: {x: [3], index: {value: [0]}, source: [1]}, sweep: {axis: [1, -2]}}
  - {name: index_rank, inputs: {x: [3], index: [2, 2], source: [4]}}
  - {name: source_of_another_length, inputs: {x: [3], index: [4], source: [3]}}
  - {name: floating_index, inputs: {x: [3], index: {value: [0, 1], dtype: float32}, source: [2]}, raises: TypeError}
bench:
  - {name: expert_outputs, inputs: {x: [2048, 1024], index: [4096], source: [4096, 1024]}, attrs: {axis: 0}}
