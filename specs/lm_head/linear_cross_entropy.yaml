op: linear_cross_entropy
doc: >
  The cross entropy of logits = x @ weight.T + bias, for x [tokens, width], weight [classes, width], target [tokens] and
  bias [classes]. If softcap is given, the logits, bias included, become softcap * tanh(logits / softcap). With
  s = label_smoothing, a token's loss is logsumexp(logits) - (1 - s) * logits[target] - s * mean(logits), or 0 where target is
  ignore_index. The result has the dtype of x: [tokens] under reduction "none", and otherwise a scalar. The mean divides by the
  number of tokens not ignored; with none it may be NaN or 0, and has no gradient to check. A bias of -inf rules a class out,
  and with s = 0 the loss of any other stays finite. A token with a logit of +inf may give NaN or inf, and an ignored one whose
  logits are not finite 0 or NaN. Kernels may store the logits in the dtype of x, so only data for which they fit in it is sent.
inputs:
  x: {grad: true, alias: input}
  weight: {grad: true}
  target: {dtype: [int64, int32], range: [0, "weight.shape[0]"], alias: label}
  bias: {grad: true, optional: true}
attrs:
  ignore_index: {type: int, default: -100, try: [1]}
  label_smoothing: {type: float, default: 0, try: [0.2]}
  softcap: {type: float, default: null, try: [2.5]}
  reduction: {type: str, default: mean, choices: [mean, sum, none]}
reference: linear_cross_entropy.py:linear_cross_entropy
make: linear_cross_entropy.py:training_batch
accuracy:
  terms: weight.shape[0] + (0 if reduction == "none" else x.shape[0])
  grad_terms: weight.shape[0] + x.shape[0]
cases:
  - name: tokens
    inputs: {x: [n, h], weight: [v, h], target: [n], bias: [v]}
    extents: {n: [0, 8193], h: [1, 1025], v: [1, null]}
  - name: each_option
    inputs: {x: [9, 6], weight: [11, 6], target: [9], bias: [11]}
    attrs: {ignore_index: 0}
    sweep: {reduction: [mean, sum, none], label_smoothing: [0.1, 1], softcap: [null, 30]}
  - name: several_chunks  # Of tokens, some of which are wholly ignored, and of classes.
    inputs: {x: [150, 12], weight: [141, 12], target: [150], bias: [141]}
    make: linear_cross_entropy.py:ignored_prompt
  - name: vocabulary  # Targets on either side of the usual chunks' ends.
    inputs: {x: [4, 2], weight: [33001, 2], target: {value: [4096, 32767, 32768, 33000]}, bias: [33001]}
    attrs: {ignore_index: -100, reduction: none}
  - name: classes_ruled_out
    inputs: {x: [2, 1], weight: [44001, 1], target: [2], bias: [44001]}
    attrs: {ignore_index: -100, label_smoothing: 0, softcap: null}
    where: bias is not None
    make: linear_cross_entropy.py:leading_classes_ruled_out
  - name: all_ignored
    inputs: {x: [3, 4], weight: [5, 4], target: {shape: [3], value: -100}, bias: [5]}
    attrs: {ignore_index: -100}
    sweep: {reduction: [mean, sum, none]}
errors:
  - {name: target_too_large, inputs: {x: [2, 3], weight: [4, 3], target: {value: [0, 4]}}}
  - {name: target_negative, inputs: {x: [2, 3], weight: [4, 3], target: {value: [-1, 2]}}}
  - {name: target_length, inputs: {x: [2, 3], weight: [4, 3], target: [3]}}
  - {name: widths_differ, inputs: {x: [2, 3], weight: [4, 5], target: [2]}}
  - {name: bias_length, inputs: {x: [2, 3], weight: [4, 3], target: [2], bias: [3]}}
  - {name: smoothing_above_one, inputs: &small {x: [2, 3], weight: [4, 3], target: [2]}, attrs: {label_smoothing: 1.5}}
  - {name: softcap_not_positive, inputs: *small, sweep: {softcap: [0, -1]}, may_accept: true}
  - {name: unknown_reduction, inputs: *small, attrs: {reduction: median}}
  - {name: floating_target, inputs: {x: [2, 3], weight: [4, 3], target: {value: [0, 1], dtype: float32}}, raises: TypeError}
bench:
  - {name: head, inputs: {x: [256, 512], weight: [8192, 512], target: [256]}}
