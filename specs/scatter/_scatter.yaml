extends: ../indexing/_indexing.yaml
inputs:
  src: {grad: true}
accuracy: {exact: scatter.py:untouched, terms: scatter.py:most_terms}
cases:
  - name: last_axis
    inputs: {x: [..., n], index: [..., j], src: [..., j]}
    extents: {...: [0, 1025], n: [0, 8193]}
  - {name: middle_axis, inputs: {x: [2, 5, 3], index: [2, 9, 3], src: [2, 9, 3]}, attrs: {axis: 1}}
  - name: first_axis
    inputs: {x: [3, 2], index: [i, 2], src: [i, 2]}
    attrs: {axis: 0}
    extents: {i: [0, 8193]}
errors:
  - {name: index_too_large, inputs: {x: [3], index: {value: [0, 3]}, src: [2]}}
  - {name: axis_out_of_range, inputs: {x: [3], index: {value: [0]}, src: [1]}, sweep: {axis: [1, -2]}}
  - {name: unequal_ranks, inputs: {x: [3, 4], index: [3], src: [3]}}
  - {name: src_too_short, inputs: {x: [3], index: [4], src: [3]}}
  - {name: floating_index, inputs: {x: [3], index: {value: [0, 1], dtype: float32}, src: [2]}, raises: TypeError}
