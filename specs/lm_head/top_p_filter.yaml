op: top_p_filter
doc: >
  Nucleus filtering of logits [rows, vocabulary]. Each row keeps the fewest of its most likely tokens whose softmax
  probabilities add up to p or more, so the token that crosses p stays, and at least one does. Kept logits are returned
  unchanged and in their places, and the rest become -inf. p lies in [0, 1]. Of the tokens that tie with the last one needed,
  in probabilities as the dtype could hold them, any that are enough may stay, or all. A sum within rounding of p may count
  as on either side of it, at p = 1 too. A row with NaN, +inf or nothing but -inf is unspecified.
inputs:
  logits: {alias: input}
attrs:
  p: {type: float, try: [0.9, 0.35], alias: top_p}
reference: top_p.py:top_p_filter
properties: top_p.py:is_a_nucleus
accuracy: {exact: true}
cases:
  - name: rows
    inputs: {logits: [b, v]}
    extents: {b: [0, 8193], v: [1, null]}
  - name: each_p
    inputs: {logits: [24, 7]}
    sweep: {p: [0, 1e-9, 0.1, 0.5, 0.75, 0.99, 1]}
  - name: sums_meet_p  # The probabilities are 1/8, 1/2, 1/8 and 1/4, and then all 1/4.
    inputs: {logits: {value: [[0, 1.3862943611198906, 0, 0.6931471805599453], [3, 3, 3, 3]]}}
    sweep: {p: [0.4, 0.5, 0.6, 0.75, 0.8]}
  - name: close_tokens  # A ranking in a narrower type would take them for ties.
    inputs: {logits: {shape: [16, 12], range: [1, 1.002]}}
  - name: one_token_is_enough
    inputs: {logits: {value: [[0, 9, 1, -2], [-inf, -inf, -5, -inf], [-90, -200, -99, -inf]]}}
  - name: flat_vocabulary  # The nucleus is most of it, and a small p still leaves one token.
    inputs: {logits: [2, 5000]}
    sweep: {p: [1e-9, 0.95]}
errors:
  - {name: no_probability, inputs: {logits: [2, 4]}, sweep: {p: [-0.1, 1.5]}}
  - {name: rank_0, inputs: {logits: []}, attrs: {p: 0.9}}
  - {name: integer_input, inputs: {logits: {shape: [2, 4], dtype: int32}}, attrs: {p: 0.9}, raises: TypeError}
bench:
  - {name: decode_step, inputs: {logits: [32, 32000]}, attrs: {p: 0.9}}
