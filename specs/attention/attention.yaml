op: attention
alias: scaled_dot_product_attention
doc: >
  softmax(q . k * scale + mask) times v, on [batch, heads, length, width]. scale is 1 / sqrt(width) if absent.
  k and v may have fewer heads, each serving a run of q's. A boolean mask is True where a key takes part; a
  floating one is added. causal also hides the keys after each query, aligned top-left.
  A row with no key is unspecified. So are an infinite q, k or v, and a row that a key or value with NaN is hidden from,
  since kernels may skip it.
inputs:
  q: {grad: true, alias: query}
  k: {grad: true, alias: key}
  v: {grad: true, alias: value}
  mask: {optional: true, special: false, alias: attn_mask}
attrs:
  causal: {type: bool, default: false, alias: is_causal}
  scale: {type: float, default: null, try: [0.3]}
reference: attention.py:attention
accuracy:
  terms: k.shape[2] + k.shape[3]
  grad_terms: max(k.shape[2], q.shape[2] * q.shape[1] // k.shape[1]) + k.shape[3] + v.shape[3]
values: {without: [pos_inf, neg_inf_row, neg_inf_block, nonfinite]}
cases:
  - name: grouped_heads
    inputs: {q: [b, g * h, n, d], k: [b, h, s, d], v: [b, h, s, d]}
    extents: {b: [0, 9], g: [1, 4], h: [1, 8], n: [0, 1025], s: [1, 4097], d: [1, 257]}
  - name: boolean_mask
    inputs: {q: [2, 2, 5, 4], k: &keys [2, 2, t, 4], v: *keys, mask: {shape: [2, 1, 5, t], dtype: bool}}
    extents: {t: [1, 1025]}
    make: attention.py:padded_mask
  - name: added_mask
    inputs: {q: [2, 2, 5, 4], k: &shared [2, 1, u, 4], v: *shared, mask: [5, u]}
    extents: {u: [1, 1025]}
    make: attention.py:padded_mask
  - name: several_tiles
    inputs: {q: [1, 2, 150, 16], k: [1, 2, 133, 16], v: [1, 2, 133, 16]}
  - name: own_value_width
    inputs: {q: [2, 4, 6, 8], k: [2, 2, 6, 8], v: [2, 2, 6, 3], mask: [2, 4, 6, 6]}
  - name: two_widths
    inputs: {q: [1, 2, 16, f], k: [1, 2, 32, f], v: [1, 2, 32, e]}
    extents: {f: [1, 257], e: [1, 257]}
    values: {only: [normal, same_sign]}
  - name: rows_without_keys
    inputs: {q: &small [1, 2, 3, 4], k: *small, v: *small, mask: {value: [[0, 0, 0], [0, 1, 1], [1, 0, 1]], dtype: bool}}
  - name: nan_in_a_key
    inputs: {q: {shape: [1, 2, 3, 4], range: [-2, 2]}, k: [1, 2, 70, 4], v: [1, 2, 70, 4]}
    attrs: {causal: false}
    values: {only: [nan_middle]}
errors:
  - {name: unequal_widths, inputs: {q: *small, k: [1, 2, 3, 5], v: *small}}
  - {name: unequal_lengths, inputs: {q: *small, k: *small, v: [1, 2, 5, 4]}}
  - {name: uneven_groups, inputs: {q: [1, 3, 3, 4], k: *small, v: *small}}
  - {name: mask_shape, inputs: {q: *small, k: *small, v: *small, mask: [3, 5]}}
bench:
  - {name: decoder, inputs: {q: &tokens [2, 8, 512, 64], k: *tokens, v: *tokens}, attrs: {causal: true}}
