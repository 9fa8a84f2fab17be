op: match_matrix_tensor
doc: >
  Bilinear scores between the rows of paired sequences. tmp is x times w, flat in the order (row, t, width).
  For each pair, out holds tmp times the transpose of y, flat in the order (t, row of x, row of y).
  No gradient flows back through tmp.
inputs:
  x: {grad: true, ragged: true}
  y: {grad: true, ragged: true}
  w: {grad: true}
attrs:
  dim_t: {type: int, default: 1}
outputs:
  out: {}
  tmp: {grad: false}
reference: match_matrix_tensor.py:match_matrix_tensor
accuracy:
  terms: 2 * w.shape[0]
  exact_sums: true
  grad_terms: w.shape[0] * dim_t + max(x.data.shape[0], y.data.shape[0])
cases:
  - name: any_pairs
    inputs:
      x: {shape: [m, h], lengths: {count: b}}
      y: {shape: [n, h], lengths: {count: b}}
      w: [h, t, h]
    attrs: {dim_t: t}
    extents: {h: [1, 65], t: [1, 65], b: [0, 65], m: [0, 8193], n: [0, 8193]}
  - name: one_channel
    inputs: {x: {shape: [7, 6], lengths: [3, 4]}, y: {shape: [5, 6], lengths: [4, 1]}, w: [6, 1, 6]}
  - name: empty_sequences
    inputs: {x: {shape: [5, 4], lengths: [2, 0, 3, 0]}, y: {shape: [6, 4], lengths: [0, 4, 2, 0]}, w: [4, 2, 4]}
    attrs: {dim_t: 2}
  - name: three_pairs
    inputs:
      x: {shape: [5, 20], lengths: [1, 2, 2], range: &unit [0, 1]}
      y: {shape: [8, 20], lengths: [3, 1, 4], range: *unit}
      w: {shape: [20, 4, 20], range: *unit}
    attrs: {dim_t: 4}
  - name: one_pair
    inputs:
      x: {shape: [5, 25], lengths: [5], range: *unit}
      y: {shape: [8, 25], lengths: [8], range: *unit}
      w: {shape: [25, 4, 25], range: *unit}
    attrs: {dim_t: 4}
  - name: width_one
    inputs:
      x: {shape: [105, 1], lengths: [30, 45, 30], range: *unit}
      y: {shape: [120, 1], lengths: [45, 15, 60], range: *unit}
      w: {shape: [1, 4, 1], range: *unit}
    attrs: {dim_t: 4}
  - name: wide_one_channel
    inputs:
      x: {shape: [5, 32], lengths: [1, 2, 2], range: *unit}
      y: {shape: [9, 32], lengths: [3, 2, 4], range: *unit}
      w: {shape: [32, 1, 32], range: *unit}
  - name: five_pairs
    inputs:
      x: {shape: [8, 16], lengths: [1, 2, 3, 1, 1], range: *unit}
      y: {shape: [12, 16], lengths: [3, 2, 4, 1, 2], range: *unit}
      w: {shape: [16, 5, 16], range: *unit}
    attrs: {dim_t: 5}
errors:
  - name: lengths_do_not_add_up
    inputs: {x: {shape: [5, 4], lengths: [2, 2]}, y: &y {shape: [3, 4], lengths: [1, 2]}, w: [4, 1, 4]}
  - name: unequal_batches
    inputs: {x: {shape: [5, 4], lengths: [5]}, y: *y, w: [4, 1, 4]}
  - {name: w_rank, inputs: {x: *y, y: *y, w: [4, 4]}}
  - {name: w_first_width, inputs: {x: *y, y: *y, w: [3, 1, 4]}}
  - {name: w_last_width, inputs: {x: *y, y: *y, w: [4, 1, 3]}}
  - {name: w_channels, inputs: {x: *y, y: *y, w: [4, 2, 4]}, attrs: {dim_t: 3}}
bench:
  - name: query_and_title
    inputs:
      x: {shape: [2048, 128], lengths: {count: 128}}
      y: {shape: [4096, 128], lengths: {count: 128}}
      w: [128, 5, 128]
    attrs: {dim_t: 5}
