op: multinomial
doc: >
  num_samples indices into each row of x, as int64: [num_samples] for x [n], and [rows, num_samples] for x [rows, n].
  x holds finite weights, not logits, which are not negative and need not add up to 1. Each draw picks an index with a
  chance in proportion to its weight, so never one of weight 0. Without replacement it picks among those not yet drawn,
  the row has enough positive weights, and the indices stand in the order of their draws. Rows are independent.
random: true
inputs:
  x: {range: [2 ** -24, inf], alias: [input, probs, weights]}
attrs:
  num_samples: {type: int, try: [2, 1, 5]}
  replacement: {type: bool, default: false}
outputs:
  out: {dtype: int64}
reference: choices.py:multinomial
law: choices.py:multinomial_law
properties: choices.py:follows_the_weights
values: {only: [normal, same_sign, tiny, wide, large]}
where: replacement or num_samples <= x.shape[-1]
x-both: &both {replacement: [false, true]}
cases:
  - name: rows
    inputs: {x: [r, n]}
    extents: {r: [0, 8193], n: [1, 70001]}
  - {name: vector, inputs: {x: [33]}, attrs: {num_samples: 5}, sweep: *both}
  - {name: many_draws, inputs: {x: [3, 7]}, attrs: {num_samples: 8193, replacement: true}}
  - {name: one_draw, inputs: {x: [4096, 5]}, attrs: {num_samples: 1}, sweep: *both}
  - {name: equal_rows, inputs: {x: {shape: [4096, 4], value: [8, 1, 4, 2]}}, attrs: {num_samples: 3}, sweep: *both}
  - name: zeros_among_them
    inputs: {x: {shape: [4096, 7], value: [0, 0.5, 0, 0, 2e-4, 3, 0]}}
    attrs: {num_samples: 3}
    sweep: *both
  - {name: whole_rows, inputs: {x: [64, 17]}, attrs: {num_samples: 17, replacement: false}, values: {only: wide}}
  # A running sum in a half type stalls on these, and keys in one tie.
  - {name: vocabulary, inputs: {x: {shape: [70001], value: 1}}, attrs: {num_samples: 8193, replacement: true}}
  - {name: long_rows, inputs: {x: {shape: [32, 4096], value: 1}}, attrs: {num_samples: 4, replacement: false}}
errors:
  - {name: negative_weight, inputs: {x: {value: [1, -0.5, 2]}}, attrs: {num_samples: 1}}
  - {name: nan_weight, inputs: {x: {value: [1, nan, 2]}}, attrs: {num_samples: 1}}
  - {name: row_of_zeros, inputs: {x: {value: [[1, 2], [0, 0]]}}, attrs: {num_samples: 1}, sweep: *both}
  - {name: more_than_the_row_has, inputs: {x: [2, 3]}, attrs: {num_samples: 4}}
  - {name: too_few_positive, inputs: {x: {value: [0, 1, 0]}}, attrs: {num_samples: 2}, may_accept: true}
  - {name: no_samples, inputs: {x: [2, 3]}, attrs: {num_samples: 0}, may_accept: true}
  - {name: rank_3, inputs: {x: [2, 3, 4]}, attrs: {num_samples: 1}, may_accept: true}
bench:
  - {name: next_token, inputs: {x: [32, 128256]}, attrs: {num_samples: 1}}
