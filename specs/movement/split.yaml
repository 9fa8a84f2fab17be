op: split
extends: _movement.yaml
doc: A list of consecutive parts of x along axis, with the sizes in sections.
attrs:
  sections: {type: ints}
  axis: {type: int, default: 0, alias: dim}
outputs:
  out: {list: true}
reference: movement.py:split
cases:
  - name: first_axis
    inputs: {x: [a + b + 2, ...]}
    attrs: {sections: [a, b, 2]}
  - name: last_axis
    inputs: {x: [2, 3, n + 5]}
    attrs: {sections: [1, n, 4], axis: -1}
  - name: each_cut
    inputs: {x: [2, 6, 6, 3]}
    sweep: {sections: [[6], [3, 3], [0, 4, 0, 2], [1, 1, 1, 1, 1, 1]], axis: [1, -2]}
errors:
  - {name: wrong_total, inputs: {x: [6, 2]}, sweep: {sections: [[2, 3], [4, 3], [8, -2]]}}
  - {name: axis_out_of_range, inputs: {x: [6, 6]}, attrs: {sections: [2, 4]}, sweep: {axis: [2, -3]}}
