op: embedding_bag
doc: >
  For each sequence of ids in x, the sum, mean or maximum of the rows of weight that it names; zeros if it is
  empty. The maximum passes NaN on. scale_grad_by_freq, which max does not take, divides each row's gradient by
  the number of times that all of x names it. per_sample_weights, which only sum takes, is a plain vector with a
  factor on the row of each id in x.data.
inputs:
  x: {ragged: true, dtype: [int64, int32], range: [0, "weight.shape[0]"], alias: input}
  weight: {grad: true}
  per_sample_weights: {grad: true, optional: true}
attrs:
  mode: {type: str, default: mean, choices: [mean, sum, max]}
  scale_grad_by_freq: {type: bool, default: false}
reference: embedding_bag.py:embedding_bag
grad_reference: embedding_bag.py:gradient
accuracy: {exact: mode == "max", terms: embedding_bag.py:longest_bag, grad_terms: embedding_bag.py:gradient_terms}
where: not (mode == "max" and scale_grad_by_freq)
cases:
  - name: bags
    inputs: {x: {shape: [n], lengths: {count: b}}, weight: [v, d]}
    extents: {b: [0, 1025], v: [1, null], d: [1, 1025]}
  - name: empty_bags
    inputs: {x: {shape: [9], lengths: [0, 4, 0, 0, 1, 4, 0]}, weight: [5, 3]}
  - name: mixed_bags
    inputs: {x: {shape: [40], lengths: [5, 2, 7, 3, 6, 4, 8, 5]}, weight: [9, 7]}
    sweep: {mode: [mean, sum, max]}
  - name: weighted_bags
    inputs: {x: {shape: [n], lengths: {count: b}}, weight: [v, d], per_sample_weights: [n]}
    attrs: {mode: sum}
    extents: {b: [0, 257], n: [0, 8193], v: [1, 1025], d: [1, 1025]}
    where: per_sample_weights is not None
  - name: weighted_and_empty_bags
    inputs: {x: {shape: [19], lengths: [0, 7, 0, 0, 1, 11, 0]}, weight: [5, 9], per_sample_weights: [19]}
    attrs: {mode: sum}
    where: per_sample_weights is not None
errors:
  - {name: id_too_large, inputs: {x: {value: [0, 5], lengths: [2]}, weight: &table [5, 3]}}
  - {name: id_negative, inputs: {x: {value: [-1, 2], lengths: [2]}, weight: *table}}
  - {name: weight_rank, inputs: {x: &ids {shape: [3], lengths: [1, 2]}, weight: [5, 3, 2]}}
  - {name: unknown_mode, inputs: {x: *ids, weight: *table}, attrs: {mode: median}}
  - {name: max_by_frequency, inputs: {x: *ids, weight: *table}, attrs: {mode: max, scale_grad_by_freq: true}}
  - {name: weights_length, inputs: {x: *ids, weight: *table, per_sample_weights: [2]}, attrs: {mode: sum}}
  - name: weights_without_sum
    inputs: {x: *ids, weight: *table, per_sample_weights: [3]}
    sweep: {mode: [mean, max]}
    may_accept: true
