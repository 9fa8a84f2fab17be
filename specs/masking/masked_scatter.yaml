op: masked_scatter
extends: _masking.yaml
doc: >
  A copy of x in which the places where the bool mask is true, in row-major order, get the first elements of source,
  in row-major order too. mask broadcasts to the shape of x. source has any shape, and at least that many elements;
  the rest are unused, and have a gradient of 0.
inputs:
  source: {grad: true, alias: src}
reference: masking.py:masked_scatter
cases:
  - name: same_shape
    inputs: {x: [..., n], mask: [..., n], source: [..., n]}
  - name: just_enough
    inputs: {x: [2, 4, 9], mask: {value: [[[0], [1], [1], [0]], [[1], [0], [0], [0]]]}, source: [3, 9]}
  - {name: longer_source, inputs: {x: [5, 5], mask: [5], source: [31]}}
  - {name: nothing, inputs: {x: [3, 4], mask: {shape: [3, 4], value: false}, source: [0]}}
  - {name: scalar, inputs: {x: [], mask: {value: true}, source: [2]}}
errors:
  - {name: source_too_short, inputs: {x: [2, 3], mask: {value: [1, 0, 1]}, source: [3]}}
  - {name: does_not_broadcast, inputs: {x: [2, 3], mask: [3, 2], source: [6]}}
  - name: floating_mask
    inputs: {x: [2], mask: {value: [0, 1], dtype: float32}, source: [2]}
    raises: TypeError
    may_accept: true
