op: varlen_attention
doc: >
  Attention within each of several packed sequences. q, k and v are optest.Ragged, with data of [tokens, heads, width].
  They have as many sequences; k and v have the same lengths, and q its own. Any length may be 0. The result is an
  optest.Ragged of [q's tokens, q's heads, v's width], with q's lengths: softmax(q . k * scale) times v, over the keys of
  the query's own sequence. scale is 1 / sqrt(width) if absent. k and v may have fewer heads, each serving a run of q's.
  With a softcap, each scaled score s becomes softcap * tanh(s / softcap), before any masking.
  Query i of a sequence stands at its key p = i + keys - queries if align is bottom_right, the default, as in
  FlashAttention; and at p = i if it is top_left. causal hides the keys after p. window = (left, right) hides all but
  the keys from p - left to p + right, both included; -1 leaves a side open.
  A query that sees no key gives zeros and has a zero gradient, as have a key and a value that no query sees.
  NaN in one sequence never reaches another. Within a sequence, a row that a key or value with NaN is hidden from is
  unspecified, since kernels may skip it. So are a query with NaN and no key, and an infinite q, k or v.
inputs:
  q: {grad: true, ragged: true, alias: query}
  k: {grad: true, ragged: true, alias: key}
  v: {grad: true, ragged: true, alias: value}
attrs:
  causal: {type: bool, default: false, alias: is_causal}
  scale: {type: float, default: null, try: [0.3], alias: softmax_scale}
  # Only their own entries vary these, so that a kernel without them loses none of the other cases.
  align: {type: str, default: bottom_right}
  window: {type: ints, default: null}
  softcap: {type: float, default: null}
reference: varlen_attention.py:varlen_attention
make: varlen_attention.py:paired
accuracy: {terms: varlen_attention.py:terms, grad_terms: varlen_attention.py:gradient_terms}
values: {without: [pos_inf, neg_inf_row, neg_inf_block, nonfinite]}
x-both: &both {causal: [false, true]}
cases:
  - name: three_sequences
    inputs:
      q: {shape: [n + 5, g * h, d], lengths: [2, n, 3]}
      k: &three {shape: [s + 8, h, d], lengths: [5, s, 3]}
      v: *three
    extents: {g: [1, 4], h: [1, 8], n: [0, 1025], s: [0, 4097], d: [1, 257]}
  - name: packed_documents
    inputs: {q: &documents {shape: [t + 9, 2, 8], lengths: {count: b}}, k: *documents, v: *documents}
    attrs: {causal: true}
    extents: {b: [1, 65], t: [0, 257]}
    make: varlen_attention.py:all_alike
  # Sequences with no query, no key or neither, first, last and between; and fewer keys than queries.
  - name: empty_sequences
    inputs:
      q: {shape: [17, 4, 8], lengths: [0, 3, 0, 2, 0, 6, 5, 1, 0]}
      k: &gaps {shape: [19, 2, 8], lengths: [2, 5, 0, 0, 4, 2, 5, 0, 1]}
      v: *gaps
    sweep: *both
  # As many tokens as sequences, and at most one in each, are both signs by which kernels choose a decoding path.
  - name: one_query_or_none
    inputs:
      q: {shape: [3, 6, 16], lengths: [0, 1, 1, 0, 1]}
      k: &contexts {shape: [83, 2, 16], lengths: [0, 3, 70, 9, 1]}
      v: *contexts
    attrs: {causal: true}
  - name: one_query_on_average
    inputs: {q: {shape: [5, 6, 16], lengths: [1, 0, 3, 0, 1]}, k: *contexts, v: *contexts}
    attrs: {causal: true}
  - name: same_total_other_lengths
    inputs:
      q: {shape: [12, 2, 8], lengths: [4, 4, 4]}
      k: &shifted {shape: [12, 2, 8], lengths: [7, 1, 4]}
      v: *shifted
    sweep: *both
  - name: at_the_edges_of_tiles
    inputs:
      q: &tiles_of_queries {shape: [194, 2, 8], lengths: [63, 1, 130]}
      k: &tiles_of_keys {shape: [258, 1, 8], lengths: [65, 129, 64]}
      v: *tiles_of_keys
    sweep: *both
  - name: no_keys_at_all
    inputs: {q: &small {shape: [5, 2, 4], lengths: [2, 3]}, k: &none {shape: [0, 2, 4], lengths: [0, 0]}, v: *none}
  - {name: no_queries_at_all, inputs: {q: *none, k: *small, v: *small}}
  - {name: no_sequences, inputs: {q: &nothing {shape: [0, 2, 4], lengths: []}, k: *nothing, v: *nothing}}
  - name: own_value_width
    inputs:
      q: {shape: [9, 4, 24], lengths: [4, 5]}
      k: {shape: [13, 2, 24], lengths: [7, 6]}
      v: {shape: [13, 2, 16], lengths: [7, 6]}
  - name: nan_in_a_neighbour
    inputs:
      q: {shape: [7, 2, 8], lengths: [2, 3, 2], range: [-2, 2]}
      k: {shape: [11, 1, 8], lengths: [3, 4, 4], range: [-2, 2]}
      v: {shape: [11, 1, 8], lengths: [3, 4, 4]}
    values: {only: [nan_middle]}
  - name: top_left
    inputs: {q: &seven {shape: [14, 2, 4], lengths: [7, 0, 5, 2]}, k: &nine {shape: [15, 1, 4], lengths: [9, 2, 3, 1]}, v: *nine}
    attrs: {causal: true, align: top_left}
  - name: window_sides
    inputs: {q: *seven, k: *nine, v: *nine}
    sweep: {window: [[2, 1], [0, -1]], align: [bottom_right, top_left]}
  - name: window_over_tiles
    inputs: {q: *tiles_of_queries, k: *tiles_of_keys, v: *tiles_of_keys}
    attrs: {causal: true, window: [31, 5]}
  - name: capped_scores
    inputs: {q: *seven, k: *nine, v: *nine}
    attrs: {causal: true}
    sweep: {softcap: [1.5, 30]}
errors:
  - {name: unequal_counts, inputs: {q: {shape: [5, 2, 4], lengths: [2, 2, 1]}, k: *small, v: *small}}
  - {name: unequal_lengths, inputs: {q: *small, k: *small, v: {shape: [5, 2, 4], lengths: [3, 2]}}}
  - {name: lengths_past_the_data, inputs: {q: {shape: [5, 2, 4], lengths: [2, 4]}, k: *small, v: *small}}
  - {name: unequal_widths, inputs: {q: *small, k: {shape: [5, 2, 3], lengths: [2, 3]}, v: *small}}
  - {name: uneven_groups, inputs: {q: {shape: [5, 3, 4], lengths: [2, 3]}, k: *small, v: *small}}
bench:
  - name: prefill
    inputs:
      q: {shape: [1024, 8, 64], lengths: &prompts [500, 37, 0, 231, 256]}
      k: &prompt_keys {shape: [1024, 2, 64], lengths: *prompts}
      v: *prompt_keys
    attrs: {causal: true}
