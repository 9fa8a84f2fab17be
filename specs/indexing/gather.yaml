op: gather
extends: _indexing.yaml
doc: The elements of x that index names along axis. On its other axes, index has the extents of x.
reference: indexing.py:gather
accuracy: {exact: true, terms: 1, grad_terms: "index.shape[axis]"}
cases:
  - name: last_axis
    inputs: {x: [..., n], index: [..., j]}
  - name: middle_axis
    inputs: {x: [2, 5, 3], index: [2, i, 3]}
    sweep: {axis: [1, -2]}
  - {name: first_axis, inputs: {x: [4, 3, 2], index: [7, 3, 2]}, sweep: {axis: [0, -3]}}
errors:
  - {name: index_too_large, inputs: {x: [3], index: {value: [0, 3]}}}
  - {name: axis_out_of_range, inputs: {x: [3], index: {value: [0]}}, sweep: {axis: [1, -2]}}
  - {name: unequal_ranks, inputs: {x: [3, 4], index: [3]}}
  - {name: index_beyond_x, inputs: {x: [2, 4], index: [3, 4]}}
  - {name: floating_index, inputs: {x: [3], index: {value: [0, 1], dtype: float32}}, raises: TypeError}
