op: tdm_sampler
doc: >
  For each item and each level of a tree: the item's ancestor, if output_positive, with label 1, then other
  nodes of that level, drawn uniformly without replacement, with label 0. Where travel holds 0, the level's
  whole segment is 0 in all three outputs. The case's dtype is that of the tree.
random: true
dtypes: [int32, int64]
inputs:
  x: {dtype: [int64, int32], range: [0, "travel.shape[0]"]}
  travel: {}
  layer: {}
attrs:
  neg_samples_num_list: {type: ints}
  layer_offset: {type: ints}
  output_positive: {type: bool, default: true}
  seed: {type: int, default: 0}
  dtype: {type: dtype, default: int32, choices: [int32, int64]}
outputs:
  out: {dtype: {like: dtype}}
  labels: {dtype: {like: dtype}}
  mask: {dtype: {like: dtype}}
reference: tdm_sampler.py:fixed_entries
properties: tdm_sampler.py:negatives
values: {only: normal}
x-tree: &tree
  travel:
    value: [[1, 3, 7, 14], [1, 3, 7, 15], [1, 3, 8, 16], [1, 3, 8, 17], [1, 4, 9, 18], [1, 4, 9, 19], [1, 4, 10, 20],
            [1, 4, 10, 21], [2, 5, 11, 22], [2, 5, 11, 23], [2, 5, 12, 24], [2, 5, 12, 25], [2, 6, 13, 0]]
  layer:
    shape: [25, 1]
    value: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]
x-levels: &levels {layer_offset: [0, 2, 6, 13, 25]}
x-draws: &draws {<<: *levels, neg_samples_num_list: [1, 2, 3, 4]}
cases:
  - name: any_count
    inputs: {<<: *tree, x: [n, 1]}
    attrs: *draws
    extents: {n: [0, 8193]}
  - name: shuffled_tree
    inputs: {x: [n], travel: [9, 3], layer: [15]}
    attrs: {layer_offset: [0, 5, 10, 15], neg_samples_num_list: [2, 2, 4]}
    extents: {n: [0, 2049]}
    make: tdm_sampler.py:shuffled_tree
  - name: ten_items
    inputs: {<<: *tree, x: [10, 1]}
    attrs: *levels
    sweep:
      neg_samples_num_list: [[0, 0, 0, 0], [1, 1, 1, 1], [1, 3, 6, 11], [1, 2, 3, 4]]
      dtype: [int32, int64]
      output_positive: [true, false]
  - {name: hundred_items, inputs: {<<: *tree, x: [100, 1]}, attrs: *draws}
  - name: whole_levels
    inputs: {<<: *tree, x: [2000, 1]}
    attrs: {<<: *levels, neg_samples_num_list: [1, 3, 6, 11], output_positive: true, dtype: int64}
  - name: every_leaf
    inputs: {<<: *tree, x: {shape: [13, 1], value: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]}}
    attrs: *draws
errors:
  - {name: item_too_large, inputs: {<<: *tree, x: {value: [13]}}, attrs: *draws}
  - {name: item_negative, inputs: {<<: *tree, x: {value: [-1]}}, attrs: *draws}
  - {name: several_columns, inputs: {<<: *tree, x: [4, 2]}, attrs: *draws}
  - name: bad_counts
    inputs: {<<: *tree, x: [4]}
    attrs: *levels
    sweep: {neg_samples_num_list: [[2, 1, 1, 1], [1, 1, 1, 12], [1, -1, 1, 1], [1, 1, 1]]}
  - name: floating_items
    inputs: {<<: *tree, x: {value: [1], dtype: float32}}
    attrs: *draws
    raises: [ValueError, TypeError]
  - name: unknown_dtype
    inputs: {<<: *tree, x: [4]}
    attrs: {<<: *draws, dtype: float32}
    raises: [ValueError, TypeError]
  - name: tree_dtypes_differ
    inputs: {x: [2], travel: {value: [[1], [2]], dtype: int32}, layer: {value: [1, 2], dtype: int64}}
    attrs: &one_level {layer_offset: [0, 2], neg_samples_num_list: [1]}
    raises: [ValueError, TypeError]
  - {name: positive_off_its_level, inputs: {x: [2], travel: {value: [[7]]}, layer: {value: [1, 2]}}, attrs: *one_level}
  - name: one_node_level
    inputs: {x: [2], travel: {value: [[1]]}, layer: {value: [1]}}
    attrs: {layer_offset: [0, 1], neg_samples_num_list: [0]}
bench:
  - name: deep_tree
    inputs: {x: [8192], travel: [4096, 6], layer: [5460]}
    attrs: {layer_offset: [0, 4, 20, 84, 340, 1364, 5460], neg_samples_num_list: [2, 4, 8, 16, 16, 16]}
    make: tdm_sampler.py:shuffled_tree
