op: masked_select
extends: _masking.yaml
doc: >
  The vector of the elements of x where the bool mask is true, in row-major order whatever the layouts. The two are
  first broadcast together.
reference: masking.py:masked_select
accuracy: {grad_terms: "max(mask.size // max(x.size, 1), 1)"}
cases:
  - name: same_shape
    inputs: {x: [..., n], mask: [..., n]}
  - {name: whole_rows, inputs: {x: [2, 9, 9], mask: [9, 1]}}
  - {name: whole_columns, inputs: {x: [9, 9], mask: [9]}}
  - {name: both_broadcast, inputs: {x: [5, 1, 7], mask: [6, 7]}}
  - {name: nothing, inputs: {x: [3, 4], mask: {shape: [3, 4], value: false}}}
  - {name: scalar, inputs: {x: [], mask: {value: true}}}
errors:
  - {name: does_not_broadcast, inputs: {x: [2, 3], mask: [3, 2]}}
  - {name: floating_mask, inputs: {x: [2], mask: {value: [0, 1], dtype: float32}}, raises: TypeError, may_accept: true}
