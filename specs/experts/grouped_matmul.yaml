op: grouped_matmul
doc: >
  Each group of rows of the ragged x, [rows, inputs], times its own matrix of weight, [groups, inputs, outputs]. The result is
  ragged, [rows, outputs], with the lengths of x. Any group may be empty, or all: its matrix is then not read, and has a
  gradient of zero. NaN or infinity in one group does not reach another.
inputs:
  x: {grad: true, ragged: true, alias: input}
  weight: {grad: true}
reference: grouped_matmul.py:grouped_matmul
accuracy:
  terms: weight.shape[1]
  exact_sums: true
  grad_terms: max(x.data.shape[0], weight.shape[2])
cases:
  - name: any_groups
    inputs: {x: {shape: [m, k], lengths: {count: g}}, weight: [g, k, n]}
    extents: {g: [0, 257], m: [0, 8193], n: [0, 1025], k: [0, 8193]}
  - {name: first_is_empty, inputs: {x: {shape: [7, 4], lengths: [0, 3, 4]}, weight: &three [3, 4, 5]}}
  - {name: middle_is_empty, inputs: {x: {shape: [7, 4], lengths: [3, 0, 4]}, weight: *three}}
  - {name: last_is_empty, inputs: {x: {shape: [7, 4], lengths: [3, 4, 0]}, weight: *three}}
  - {name: all_are_empty, inputs: {x: {shape: [0, 4], lengths: [0, 0, 0]}, weight: *three}}
  - {name: one_has_every_row, inputs: {x: {shape: [9, 8], lengths: [0, 0, 9, 0, 0]}, weight: [5, 8, 8]}}
  - {name: equal_groups, inputs: {x: {shape: [48, 16], lengths: [16, 16, 16]}, weight: [3, 16, 16]}}
  - name: groups_across_tiles  # They end on, just before and just after the edges of tiles.
    inputs: {x: {shape: [581, 16], lengths: [128, 0, 1, 63, 0, 0, 257, 15, 117]}, weight: [9, 16, 24]}
  - name: unread_matrices
    inputs: {x: {shape: [21, 8], lengths: [0, 5, 0, 0, 16, 0], range: [-2, 2]}, weight: [6, 8, 8]}
    values: {only: [nan_first]}
    make: grouped_matmul.py:poison_in_empty_groups
errors:
  - {name: lengths_do_not_add_up, inputs: {x: {shape: [7, 4], lengths: [3, 2, 4]}, weight: *three}}
  - {name: too_few_groups, inputs: {x: {shape: [7, 4], lengths: [3, 4]}, weight: *three}}
  - {name: inner_extents, inputs: {x: {shape: [7, 6], lengths: [3, 2, 2]}, weight: *three}}
  - {name: weight_rank, inputs: {x: {shape: [7, 4], lengths: [3, 2, 1, 1]}, weight: [4, 4]}, may_accept: true}
bench:
  - {name: experts, inputs: {x: {shape: [4096, 512], lengths: {count: 16}}, weight: [16, 512, 768]}}
