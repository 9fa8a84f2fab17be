op: scatter
extends: _scatter.yaml
doc: >
  A copy of x with each element of src stored where index names along axis. index has the shape of src, and the
  extents of x on its other axes. An element that is named several times ends as any one of the values sent to it,
  and no gradient is checked through it.
reference: scatter.py:scatter
properties: scatter.py:one_wins
accuracy: {exact: true, terms: 1}
cases:
  - name: each_place_once
    inputs: {x: [40, 70], index: [33, 70], src: [33, 70]}
    attrs: {axis: 0}
    make: scatter.py:each_place_once
  - name: permuted_rows
    inputs: {x: [3, 1025], index: [3, 1025], src: [3, 1025]}
    make: scatter.py:each_place_once
