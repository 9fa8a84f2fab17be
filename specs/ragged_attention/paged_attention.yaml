op: paged_attention
doc: >
  One step of decoding over a paged cache. q is [batch, heads, width]: one query for each sequence. k_cache and v_cache
  are [pages, page_size, kv_heads, width], block_table is [batch, most_pages] and lengths is [batch]. Sequence b has
  lengths[b] tokens, and its token t is at cache[block_table[b, t // page_size], t % page_size]. The result, [batch,
  heads, v_cache's width], is softmax(q . k * scale) times v over those tokens, and zeros for a length of 0.
  scale is 1 / sqrt(width) if absent. Query head h uses the cache's head h // (heads / kv_heads).
  Pages come in any order, and sequences may share them. Nothing else may reach the result: a slot that holds none of
  a sequence's tokens may hold anything, NaN and infinity too, and so may the entries of block_table after a
  sequence's last page, such as -1 or a number far past the cache. There is no gradient.
  An infinite q, or an infinite key or value that is in use, is unspecified; so is a query with NaN and a length of 0.
inputs:
  q: {alias: query}
  k_cache: {alias: key_cache}
  v_cache: {alias: value_cache}
  block_table: {dtype: [int32, int64], range: [0, "k_cache.shape[0]"], alias: block_tables}
  lengths: {dtype: {like: block_table}, range: [0, "block_table.shape[1] * k_cache.shape[1] + 1"], alias: seq_lens}
attrs:
  scale: {type: float, default: null, try: [0.3], alias: softmax_scale}
reference: paged_attention.py:paged_attention
accuracy: {terms: "block_table.shape[1] * k_cache.shape[1] + q.shape[2]"}
values: {without: [pos_inf, neg_inf_row, neg_inf_block, nonfinite]}
# Where the table or the lengths are all -1, each entry's `make` draws them.
cases:
  # Unused slots hold stale numbers here, so that a kernel which takes only finite data has cases too.
  - name: decode
    inputs:
      q: [b, g * h, d]
      k_cache: &shared [m + spare, p, h, d]
      v_cache: *shared
      block_table: &any_table {shape: [b, m], value: -1}
      lengths: &any_lengths {shape: [b], value: -1}
    extents: {b: [0, 65], g: [1, 8], h: [1, 8], d: [1, 257], p: [1, 257], m: [1, 1025], spare: [0, null]}
    make: paged_attention.py:allotted
  - name: poisoned
    inputs: {q: [b, 2 * h, d], k_cache: &ample [b * m + 2, p, h, d], v_cache: *ample, block_table: *any_table, lengths: *any_lengths}
    extents: {b: [1, 33], h: [1, 4], d: [1, 257], p: [1, 257], m: [1, 65]}
    values: {only: [normal, same_sign, large, zeros]}
    make: paged_attention.py:poisoned
  - name: page_edges
    inputs: &edges
      q: [9, 4, 64]
      k_cache: &sixteens [21, 16, 2, 64]
      v_cache: *sixteens
      block_table: {shape: [9, 3], value: -1}
      lengths: {value: [17, 0, 1, 15, 16, 48, 31, 32, 33]}
    make: paged_attention.py:allotted
  - {name: poisoned_page_edges, inputs: *edges, make: paged_attention.py:poisoned}
  - {name: junk_in_table, inputs: *edges, make: paged_attention.py:with_junk_in_table}
  # Page 0 is often a placeholder, which is never written. Here it is that, and in shared_prefix it is in use.
  - name: poisoned_null_page
    inputs:
      q: &three [3, 6, 8]
      k_cache: &fours [7, 4, 2, 8]
      v_cache: *fours
      block_table: {value: [[5, 2, 0, 0, 0], [0, 0, 0, 0, 0], [3, 0, 0, 0, 0]]}
      lengths: {value: [6, 0, 4]}
    make: paged_attention.py:poisoned
  # The sequences stop at different slots of page 0.
  - name: shared_prefix
    inputs:
      q: *three
      k_cache: *fours
      v_cache: *fours
      block_table: {value: [[6, 0, 2], [6, 0, 1], [6, 0, 4]]}
      lengths: {value: [10, 5, 12]}
    make: paged_attention.py:poisoned
  # Kernels split a long context into parts, most of which a short sequence beside it leaves empty.
  - name: long_beside_short
    inputs:
      q: [5, 2, 8]
      k_cache: &many [270, 16, 1, 8]
      v_cache: *many
      block_table: {shape: [5, 133], value: -1}
      lengths: {value: [3, 2113, 512, 0, 513]}
    make: paged_attention.py:poisoned
  - name: nothing_cached
    inputs: {q: *three, k_cache: *fours, v_cache: *fours, block_table: {shape: [3, 2], value: 0}, lengths: {shape: [3], value: 0}}
    make: paged_attention.py:poisoned
  - name: no_pages
    inputs: {q: *three, k_cache: &empty [0, 4, 2, 8], v_cache: *empty, block_table: [3, 0], lengths: {shape: [3], value: 0}}
  - name: own_value_width
    inputs: {<<: &scattered {block_table: {shape: [3, 2], value: -1}, lengths: {value: [7, 8, 2]}}, q: *three, k_cache: *fours, v_cache: [7, 4, 2, 5]}
    make: paged_attention.py:poisoned
  # Every score is below -100,000, which a large number in place of minus infinity does not hide.
  - name: low_scores
    inputs:
      <<: *scattered
      q: {shape: [3, 2, 16], range: [160, 161]}
      k_cache: {shape: [7, 4, 2, 16], range: [-161, -160]}
      v_cache: {shape: [7, 4, 2, 16], range: [4, 5]}
    dtypes: [bfloat16, float32, float64]
    make: paged_attention.py:allotted
  # The NaN is in the last slot of the last page. It is a token of the first sequence, and past the end of the second.
  - name: nan_in_a_token
    inputs:
      q: {shape: [3, 6, 8], range: [-2, 2]}
      k_cache: {shape: [7, 4, 2, 8], range: [-2, 2]}
      v_cache: *fours
      block_table: {value: [[6, 1], [2, 6], [0, 6]]}
      lengths: {value: [5, 7, 4]}
    values: {only: [nan_last]}
errors:
  - name: page_too_large
    inputs: &call {q: [2, 4, 8], k_cache: *fours, v_cache: *fours, block_table: {value: [[1, 7], [2, 3]]}, lengths: {value: [5, 8]}}
  - {name: page_negative, inputs: {<<: *call, block_table: {value: [[1, 0], [-1, 3]]}}}
  - {name: length_past_the_table, inputs: {<<: *call, block_table: &table {value: [[1, 0], [2, 3]]}, lengths: {value: [5, 9]}}}
  - {name: length_negative, inputs: {<<: *call, block_table: *table, lengths: {value: [5, -1]}}}
  - {name: lengths_shape, inputs: {<<: *call, block_table: *table, lengths: {value: [5, 8, 1]}}}
  - {name: uneven_groups, inputs: {<<: *call, block_table: *table, q: [2, 3, 8]}}
  - {name: unequal_widths, inputs: {<<: *call, block_table: *table, q: [2, 4, 6]}}
  - {name: unequal_page_sizes, inputs: {<<: *call, block_table: *table, v_cache: [7, 5, 2, 8]}}
  - name: floating_table
    inputs: {<<: *call, block_table: {value: [[1, 0], [2, 3]], dtype: float32}, lengths: {value: [5, 8], dtype: int32}}
    raises: TypeError
bench:
  - name: decode_step
    inputs:
      q: [8, 16, 64]
      k_cache: &pool [400, 16, 4, 64]
      v_cache: *pool
      block_table: {shape: [8, 64], value: -1}
      lengths: {value: [1024, 700, 33, 512, 901, 256, 1000, 385]}
    make: paged_attention.py:allotted
