op: concat
extends: _exact.yaml
alias: [concatenate, cat]
doc: The arrays of xs, joined along axis. They agree in dtype and in every other extent.
inputs:
  xs: {grad: true, list: true}
attrs:
  axis: {type: int, default: 0, alias: dim}
reference: movement.py:concat
cases:
  - name: first_axis
    inputs: {xs: {items: [[a, ...], [b, ...], [2, ...]]}}
  - name: last_axis
    inputs: {xs: {items: [[2, 3, 1], [2, 3, n], [2, 3, 4]]}}
    attrs: {axis: -1}
  - {name: middle_axis, inputs: {xs: {items: [[2, 3, 4, 5], [2, 0, 4, 5], [2, 1, 4, 5]]}}, sweep: {axis: [1, -3]}}
  - {name: equal_shapes, inputs: {xs: {items: [[3, 3], [3, 3]]}}, sweep: {axis: [0, 1]}}
  - {name: one_array, inputs: {xs: {items: [[3, 4]]}}}
  - {name: many_arrays, inputs: {xs: {items: [[1], [3], [0], [2], [8], [1], [1], [5], [4], [7]]}}}
  # A layout applies to all of a list. These differ, and a kernel may look only at the first.
  - name: one_channels_last
    inputs: {xs: {items: [&last {shape: [2, 3, 4, 5], strides: [60, 1, 15, 3]}, [2, 3, 4, 5]]}}
    sweep: {axis: [0, 1]}
  - {name: later_channels_last, inputs: {xs: {items: [[2, 3, 4, 5], *last]}}, sweep: {axis: [0, 1]}}
errors:
  - {name: no_arrays, inputs: {xs: {items: []}}}
  - {name: scalars, inputs: {xs: {items: [[], []]}}}
  - {name: unequal_extents, inputs: {xs: {items: [[2, 3], [2, 4]]}}}
  - {name: unequal_ranks, inputs: {xs: {items: [[2, 3], [3]]}}}
  - {name: axis_out_of_range, inputs: {xs: {items: [[2, 3], [2, 3]]}}, sweep: {axis: [2, -3]}}
