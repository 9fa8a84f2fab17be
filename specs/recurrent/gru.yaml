op: gru
extends: _layer.yaml
doc: >
  One layer of a GRU, in one direction. x is [steps, batch, features], or [batch, steps, features] if batch_first.
  h0 is [batch, hidden], weight_ih is [3 * hidden, features], weight_hh is [3 * hidden, hidden], and each bias is
  [3 * hidden]. At each step, x[t] . weight_ih^T + bias_ih is cut into the three parts xr, xz and xn, in PyTorch's order,
  and h . weight_hh^T + bias_hh into sr, sz and sn. With r = sigmoid(xr + sr), z = sigmoid(xz + sz) and
  n = tanh(xn + r * sn), h becomes (1 - z) * n + z * h. So r multiplies the bias too: ONNX's linear_before_reset.
  out holds each step's h, laid out like x. hn, [batch, hidden], is the last h; with no step, h0.
  With reverse, the steps are taken from the last to the first, and out[t] still belongs to x[t].
  An infinite input is unspecified.
inputs:
  x: {grad: true, alias: input}
  h0: {grad: true}
  weight_ih: {grad: true}
  # Larger weights would make the recurrence chaotic, so that no result could be told from another.
  weight_hh: {grad: true, range: ["-1 / sqrt(h0.shape[-1])", "1 / sqrt(h0.shape[-1])"]}
  bias_ih: {grad: true, optional: true}
  bias_hh: {grad: true, optional: true}
outputs: [out, hn]
reference: recurrent.py:gru
cases:
  - name: steps
    inputs:
      x: [b if batch_first else t, t if batch_first else b, f]
      h0: [b, n]
      weight_ih: [3 * n, f]
      weight_hh: [3 * n, n]
      bias_ih: [3 * n]
      bias_hh: [3 * n]
    extents: {t: [0, 7], b: [0, 129], f: [1, 257], n: [1, 129]}
  - name: many_steps
    inputs: {x: [33, 2, 5], h0: [2, 3], weight_ih: [9, 5], weight_hh: [9, 3], bias_hh: [9]}
    attrs: {batch_first: false}
    dtypes: [bfloat16, float32]
errors:
  - name: features_differ
    inputs: &call {x: [5, 2, 7], h0: [2, 3], weight_ih: [9, 6], weight_hh: [9, 3]}
  - {name: batches_differ, inputs: {<<: *call, x: [5, 4, 6]}}
  - {name: too_few_gates, inputs: {<<: *call, x: [5, 2, 6], weight_ih: [6, 6], weight_hh: [6, 3]}}
  - {name: bias_length, inputs: {<<: *call, x: [5, 2, 6], bias_ih: [3], bias_hh: [9]}}
bench:
  - name: encoder
    inputs:
      x: [32, 16, 256]
      h0: [16, 256]
      weight_ih: {shape: [768, 256], range: [-0.0625, 0.0625]}
      weight_hh: [768, 256]
      bias_ih: [768]
      bias_hh: [768]
