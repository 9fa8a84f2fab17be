op: gather_nd
extends: ../movement/_movement.yaml
doc: >
  The elements or slices of x that index names, as in ONNX's GatherND. The last axis of index holds k coordinates,
  each from 0 up. x and index share their first batch_dims axes, and the coordinates are for the next k axes of x. The
  result has the shape index.shape[:-1] + x.shape[batch_dims + k:].
inputs:
  index: {dtype: [int64, int32], range: [0, "max(x.shape)"], alias: indices}
attrs:
  batch_dims: {type: int, default: 0}
reference: indexing.py:gather_nd
make: indexing.py:within_each_axis
accuracy: {grad_terms: index.size}
where: index.size == 0 or 0 not in x.shape[:batch_dims + index.shape[-1]]
cases:
  - name: slices
    inputs: {x: [m, n, d], index: [j, 2]}
    extents: {m: [0, 8193], j: [0, 8193], d: [0, 1025]}
  - name: batched
    inputs: {x: [b, 7, 3], index: [b, i, 1]}
    attrs: {batch_dims: 1}
    extents: {b: [0, 1025], i: [0, 1025]}
  - {name: elements, inputs: {x: [3, 5, 4], index: [2, 9, 3]}}
  - {name: one_element, inputs: {x: [3, 5], index: [2]}}
  - {name: each_batch, inputs: {x: [2, 3, 5, 4, 2], index: [2, 3, 6, 2]}, sweep: {batch_dims: [0, 1, 2]}}
  - {name: one_for_each_batch, inputs: {x: [4, 5, 3], index: [4, 1]}, attrs: {batch_dims: 1}}
errors:
  - {name: index_too_large, inputs: {x: [5, 3], index: {value: [[0, 3]]}}}
  - {name: too_many_coordinates, inputs: {x: [3, 3], index: [2, 3]}}
  - {name: unequal_batches, inputs: {x: [3, 3], index: [2, 1]}, attrs: {batch_dims: 1}}
  - {name: floating_index, inputs: {x: [3], index: {value: [[0], [1]], dtype: float32}}, raises: TypeError}
