op: index_select
extends: _indexing.yaml
doc: The slices of x along axis that the vector index names, in its order.
attrs:
  axis: {try: [-1, 0, 1]}
reference: indexing.py:index_select
accuracy: {exact: true, terms: 1, grad_terms: index.size}
where: -x.ndim <= axis < x.ndim
cases:
  - name: any_axis
    inputs: {x: [..., n], index: [j]}
errors:
  - {name: index_too_large, inputs: {x: [3], index: {value: [0, 3]}}}
  - {name: axis_out_of_range, inputs: {x: [3], index: {value: [0]}}, sweep: {axis: [1, -2]}}
  - {name: index_rank, inputs: {x: [3, 4], index: [2, 2]}}
  - {name: floating_index, inputs: {x: [3], index: {value: [0, 1], dtype: float32}}, raises: TypeError}
