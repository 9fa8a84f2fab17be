op: ctc_loss
doc: >
  For each sample, -log of the total probability of the paths through its first input_lengths frames that spell its
  first target_lengths labels, once repeats are merged and blanks dropped. log_probs is [T, N, C], a log_softmax over
  C; targets is [N, S], and its labels are never blank; the lengths are [N], and may be 0. Later frames play no part,
  though they be NaN, nor do later labels, which may be any class. With no such path the loss is inf, or 0 under
  zero_infinity. mean divides each loss by max(target length, 1), and then averages over the batch.
  A loss's gradient is -g, where g is the share of that probability that passes through each frame and class; or, as in
  PyTorch, exp(log_probs) - g, which is the same once it has gone back through the log_softmax. It is 0 in later frames.
  For a sample with no path it is 0 under zero_infinity, and otherwise unspecified.
dtypes: [float32, float64]  # Libraries have no others: a half type cannot hold the running logarithms.
inputs:
  log_probs: {grad: true}
  targets: {dtype: [int64, int32], range: [0, "log_probs.shape[-1]"], alias: labels}
  input_lengths: {dtype: {like: targets}, range: [0, "log_probs.shape[0] + 1"]}
  target_lengths: {dtype: {like: targets}, range: [0, "targets.shape[-1] + 1"], alias: label_lengths}
attrs:
  blank: {type: int, default: 0, try: ["log_probs.shape[-1] - 1", 1]}
  reduction: {type: str, default: mean, choices: [mean, sum, none]}
  zero_infinity: {type: bool, default: false}
reference: ctc.py:ctc_loss
grad_reference: ctc.py:gradient
make: ctc.py:alignable
accuracy: {terms: "log_probs.shape[0] + log_probs.shape[1]"}
# No log_softmax comes of the infinite ones. A share is the exponential of a difference of losses, which `wide` swamps.
values: {without: [wide, pos_inf, neg_inf_row, nonfinite]}
cases:
  - name: batches
    inputs: {log_probs: [t, n, c], targets: [n, s], input_lengths: [n], target_lengths: [n]}
    extents: {t: [1, 65], n: [1, 65], c: [2, 1025], s: [1, 33]}
    where: t * n * (c + 2 * s) <= 2**16
  - name: repeats  # The second has just enough frames, and the fourth a label that comes back.
    inputs:
      log_probs: [7, 4, 4]
      targets: {value: [[2, 2, 1, 0], [1, 1, 1, 1], [3, 3, 3, 3], [1, 2, 1, 2]]}
      input_lengths: {value: [6, 7, 5, 7]}
      target_lengths: {value: [3, 4, 2, 4]}
    attrs: {blank: 0}
    make: ctc.py:normalised
  - name: empty_targets
    inputs:
      log_probs: [4, 4, 3]
      targets: {value: [[1, 2], [0, 0], [2, 1], [1, 1]]}
      input_lengths: {value: [4, 1, 3, 0]}
      target_lengths: {value: [0, 0, 2, 0]}
    attrs: {blank: 0}
    make: ctc.py:normalised
  - name: no_path  # Too few frames for the labels; for the blank between two alike; and none at all.
    inputs:
      log_probs: [4, 4, 3]
      targets: {value: [[1, 2, 1], [2, 2, 1], [2, 1, 0], [1, 0, 0]]}
      input_lengths: {value: [2, 3, 4, 0]}
      target_lengths: {value: [3, 3, 2, 1]}
    attrs: {blank: 0}
    sweep: {zero_infinity: [false, true], reduction: [none, mean]}
    values: {only: [normal]}
    make: ctc.py:normalised
  - name: long  # More than 128 states, and a probability far below the least float32.
    inputs: {log_probs: [90, 2, 29], targets: [2, 66], input_lengths: [2], target_lengths: [2]}
    attrs: {blank: 0, reduction: none, zero_infinity: false}
    values: {only: [normal]}
errors:
  - name: blank_out_of_range
    inputs: &valid
      log_probs: [5, 2, 3]
      targets: {value: [[1, 2], [2, 1]]}
      input_lengths: {value: [5, 4]}
      target_lengths: {value: [2, 1]}
    sweep: {blank: [3, -1]}
  - {name: input_too_long, inputs: {<<: *valid, input_lengths: {value: [6, 4]}}}
  - {name: target_too_long, inputs: {<<: *valid, target_lengths: {value: [3, 1]}}}
  - {name: negative_length, inputs: {<<: *valid, target_lengths: {value: [2, -1]}}}
  - {name: lengths_count, inputs: {<<: *valid, input_lengths: {value: [5, 4, 3]}}}
  - {name: unknown_reduction, inputs: *valid, attrs: {reduction: median}}
bench:
  - name: speech
    inputs: {log_probs: [200, 16, 32], targets: [16, 40], input_lengths: [16], target_lengths: [16]}
