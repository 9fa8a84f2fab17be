op: embedding_bag
doc: >
  For each sequence of ids in x, the sum, mean or maximum of the rows of weight that it names; zeros if it is
  empty. The maximum passes NaN on. scale_grad_by_freq, which max does not take, divides each row's gradient by
  the number of times that all of x names it.
inputs:
  x: {ragged: true, dtype: [int64, int32], range: [0, "weight.shape[0]"], alias: input}
  weight: {grad: true}
attrs:
  mode: {type: str, default: mean, choices: [mean, sum, max]}
  scale_grad_by_freq: {type: bool, default: false}
reference: embedding_bag.py:embedding_bag
grad_reference: embedding_bag.py:gradient
accuracy: {exact: mode == "max", terms: embedding_bag.py:longest_bag, grad_terms: x.data.size}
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
errors:
  - {name: id_too_large, inputs: {x: {value: [0, 5], lengths: [2]}, weight: &table [5, 3]}}
  - {name: id_negative, inputs: {x: {value: [-1, 2], lengths: [2]}, weight: *table}}
  - {name: weight_rank, inputs: {x: &ids {shape: [3], lengths: [1, 2]}, weight: [5, 3, 2]}}
  - {name: unknown_mode, inputs: {x: *ids, weight: *table}, attrs: {mode: median}}
  - {name: max_by_frequency, inputs: {x: *ids, weight: *table}, attrs: {mode: max, scale_grad_by_freq: true}}
