op: stack
extends: ../movement/_exact.yaml
doc: >
  The arrays of xs, which agree in shape and dtype, joined along a new axis. axis is its place in the result, so -1
  puts it last.
inputs:
  xs: {grad: true, list: true, alias: [arrays, tensors]}
attrs:
  axis: {type: int, default: 0, try: [-1, 1], alias: dim}
reference: rearrangement.py:stack
cases:
  - name: three_arrays
    inputs: {xs: {items: [[..., n], [..., n], [..., n]]}}
  - {name: each_axis, inputs: {xs: {items: [[2, 2, 2], [2, 2, 2]]}}, sweep: {axis: [2, 3, -2, -4]}}
  - {name: scalars, inputs: {xs: {items: [[], [], []]}}, sweep: {axis: [0, -1]}}
  - {name: one_array, inputs: {xs: {items: [[3, 4]]}}}
  - {name: many_arrays, inputs: {xs: {items: [[3], [3], [3], [3], [3], [3], [3], [3], [3], [3]]}}}
  # A layout applies to all of a list. These differ, and a kernel may look only at the first.
  - {name: one_channels_last, inputs: {xs: {items: [&last {shape: [2, 3, 4, 5], strides: [60, 1, 15, 3]}, [2, 3, 4, 5]]}}}
  - {name: later_channels_last, inputs: {xs: {items: [[2, 3, 4, 5], *last]}}}
errors:
  - {name: no_arrays, inputs: {xs: {items: []}}}
  - {name: unequal_extents, inputs: {xs: {items: [[2, 3], [4, 3]]}}}
  - {name: unequal_ranks, inputs: {xs: {items: [[1, 3], [3]]}}}
  - {name: axis_out_of_range, inputs: {xs: {items: [[2, 3], [2, 3]]}}, sweep: {axis: [3, -4]}}
