op: triu
extends: _movement.yaml
doc: x with zeros wherever the column less the row, in the last two axes, is below diagonal. NaN there goes too.
attrs:
  diagonal: {type: int, default: 0, try: [1, -2, "x.shape[-1] // 2"], alias: k}
reference: movement.py:triu
cases:
  - name: stacks
    inputs: {x: [..., m, n]}
    extents: {...: [0, 1025], m: [0, 8193], n: [0, 8193]}
  - {name: each_diagonal, inputs: {x: [67, 70]}, sweep: {diagonal: [0, -1, 33, -65, -66, 69, 70, 1000, -1000]}}
errors:
  - {name: vector, inputs: {x: [4]}}
