op: moe_route
doc: >
  Routes each token of logits [tokens, experts] to k experts, with k from 1 to their number. weights [tokens, k] holds the k
  largest probabilities of the softmax over all experts, the largest first and in the dtype of logits; renormalize divides them
  by their sum. experts [tokens, k] says whose they are, as int64. Experts whose probabilities are equal, or are so to within
  rounding or underflow, may be chosen and ordered in any way. A logit of -inf has probability 0. A token with NaN, +inf or
  nothing but -inf has unspecified weights. Every token gets k different experts, even then. The gradient is that of weights,
  for the backend's own experts.
inputs:
  logits: {grad: true, alias: input}
attrs:
  k: {type: int, try: ["min(logits.shape[1], 2)", 1, "min(logits.shape[1], 8)", "min(logits.shape[1], 40)"], alias: top_k}
  renormalize: {type: bool, default: false}
outputs:
  weights: {}
  experts: {dtype: int64}
reference: routing.py:moe_route
grad_reference: routing.py:gradient
properties: routing.py:experts_have_the_weights
accuracy: {terms: "logits.shape[1]"}
cases:
  - name: tokens
    inputs: {logits: [t, e]}
    extents: {t: [0, 8193], e: [1, 1025]}
  - name: many_experts  # Not a power of two, and past what a byte can name.
    inputs: {logits: [19, 384]}
    attrs: {k: 8}
    sweep: {renormalize: [false, true]}
  - name: close_experts  # A ranking in a narrower type would take them for ties.
    inputs: {logits: {shape: [16, 12], range: [1, 1.002]}}
  - name: tied_experts
    inputs: {logits: {value: [[0, 0, 0, 0, 0, 0], [1, 2, 1, 2, 1, 2], [1, 3, 1, 0, 1, -1], [-1, 0, 0, 2, 2, 1]]}}
    sweep: {k: [2, 4], renormalize: [false, true]}
  - name: one_expert_takes_all  # The rest underflow to 0, which is what some kernels mark the chosen with.
    inputs: {logits: {value: [[900, 0, 1, 2, -1], [0, 1, 2, -1, 900], [-900, -2000, -1800, -1900, -1850]]}}
    attrs: {k: 3}
  - name: experts_ruled_out  # Others mark them with -inf.
    inputs: {logits: {value: [[0.5, -inf, -inf, -inf], [-inf, -inf, 1, 2], [-inf, 1, 0, 2], [nan, nan, nan, nan]]}}
    attrs: {k: 3}
    sweep: {renormalize: [false, true]}
errors:
  - {name: k_out_of_range, inputs: {logits: [5, 3]}, sweep: {k: [4, -1]}}
  - {name: no_expert, inputs: {logits: [5, 3]}, attrs: {k: 0}, may_accept: true}
  - {name: rank_0, inputs: {logits: []}, attrs: {k: 1}, may_accept: true}
  - {name: integer_input, inputs: {logits: {shape: [5, 3], dtype: int32}}, attrs: {k: 1}, raises: TypeError}
bench:
  - {name: prefill, inputs: {logits: [8192, 128]}, attrs: {k: 8, renormalize: true}}
