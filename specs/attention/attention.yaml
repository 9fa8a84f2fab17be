op: attention
alias: scaled_dot_product_attention
doc: >
  softmax(q . k * scale + mask) times v, on [batch, heads, length, width]. scale is 1 / sqrt(width) if absent.
  k and v may have fewer heads, each serving a run of q's. A boolean mask is True where a key takes part; a
  floating one is added. With a softcap, each scaled score s becomes softcap * tanh(s / softcap), before any masking.
  Query i stands at key p = i if align is top_left, and at p = i + keys - queries if it is bottom_right.
  causal hides the keys after p. window = (left, right) hides all but the keys from p - left to p + right, both
  included; -1 leaves a side open. So the latest 4,096 keys are (4095, 0). A key must pass mask, causal and window.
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
  # Only their own entries vary these, so that a kernel without them loses none of the other cases.
  align: {type: str, default: top_left}
  window: {type: ints, default: null}
  softcap: {type: float, default: null}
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
  - name: widest_heads
    inputs: {q: [1, 2, 9, 256], k: &widest [1, 1, 33, 256], v: *widest}
  - name: after_earlier_keys
    inputs: {q: [2, 2, m, 8], k: &earlier [2, 1, m + past, 8], v: *earlier}
    attrs: {causal: true, align: bottom_right}
    extents: {m: [1, 257], past: [0, 1025]}
  - name: bottom_right_tiles
    inputs: {q: &some_tiles [1, 2, 70, 16], k: &more_tiles [1, 1, 197, 16], v: *more_tiles}
    attrs: {causal: true, align: bottom_right}
  - name: queries_before_any_key
    inputs: {q: [1, 2, 9, 4], k: &few [1, 2, 6, 4], v: *few}
    attrs: {causal: true, align: bottom_right}
  - name: latest_keys
    inputs: {q: &longer [1, 2, m + left + 1, 8], k: *longer, v: *longer}
    attrs: {causal: true, window: [left, 0]}
    extents: {m: [0, 129], left: [0, 129]}
  - name: window_sides
    inputs: {q: [1, 2, 7, 4], k: &eleven [1, 1, 11, 4], v: *eleven}
    sweep: {window: [[0, 0], [-1, 2], [3, -1]], align: [top_left, bottom_right]}
  # Some rows see nothing in the first tile of keys, and some keys are seen by no row.
  - name: window_over_tiles
    inputs: {q: [1, 1, 150, 16], k: *more_tiles, v: *more_tiles}
    attrs: {window: [17, 20]}
    sweep: {align: [top_left, bottom_right]}
  - name: one_query_in_a_window
    inputs: {q: [2, 4, 1, 16], k: &cached [2, 2, 131, 16], v: *cached}
    attrs: {causal: true, align: bottom_right, window: [64, 0]}
  - name: capped_scores
    inputs: {q: [2, 2, 5, 4], k: &capped [2, 1, c, 4], v: *capped, mask: [5, c]}
    sweep: {softcap: [1.5, 30]}
    extents: {c: [1, 1025]}
    make: attention.py:padded_mask
  - name: capped_window
    inputs: {q: *some_tiles, k: *more_tiles, v: *more_tiles}
    attrs: {causal: true, align: bottom_right, window: [63, 5], softcap: 2}
errors:
  - {name: unequal_widths, inputs: {q: *small, k: [1, 2, 3, 5], v: *small}}
  - {name: unequal_lengths, inputs: {q: *small, k: *small, v: [1, 2, 5, 4]}}
  - {name: uneven_groups, inputs: {q: [1, 3, 3, 4], k: *small, v: *small}}
  - {name: mask_shape, inputs: {q: *small, k: *small, v: *small, mask: [3, 5]}}
  - {name: unknown_align, inputs: &plain {q: *small, k: *small, v: *small}, attrs: {causal: true, align: centre}}
  - {name: three_sided_window, inputs: *plain, attrs: {window: [1, 1, 1]}}
  - {name: negative_window, inputs: *plain, attrs: {window: [-2, 0]}, may_accept: true}
  - {name: negative_softcap, inputs: *plain, attrs: {softcap: -1}, may_accept: true}
bench:
  - {name: decoder, inputs: {q: &tokens [2, 8, 512, 64], k: *tokens, v: *tokens}, attrs: {causal: true}}
