op: reshape
extends: _movement.yaml
doc: The elements of x, in row-major order, in another shape. One extent may be -1, and is then worked out.
attrs:
  shape: {type: ints, try: ["x.shape[::-1]", [-1], ["x.shape[0]", 1, -1], x.shape]}
reference: movement.py:reshape
where: x.size > 0 or -1 not in shape[1:]
cases:
  - name: any_shape
    inputs: {x: [..., m, n]}
  - {name: from_scalar, inputs: {x: []}, sweep: {shape: [[], [1, 1], [-1]]}}
  - {name: to_scalar, inputs: {x: [1, 1]}, attrs: {shape: []}}
errors:
  - {name: wrong_size, inputs: {x: [3, 4]}, sweep: {shape: [[5, 2], [5, -1], [-1, -1]]}}
  - {name: ambiguous, inputs: {x: [0, 4]}, attrs: {shape: [0, -1]}}
