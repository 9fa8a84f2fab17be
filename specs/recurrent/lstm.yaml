op: lstm
extends: _layer.yaml
doc: >
  One layer of an LSTM, in one direction. x is [steps, batch, features], or [batch, steps, features] if batch_first.
  h0 and c0 are [batch, hidden], weight_ih is [4 * hidden, features], weight_hh is [4 * hidden, hidden], and each bias is
  [4 * hidden]. At each step, x[t] . weight_ih^T + bias_ih + h . weight_hh^T + bias_hh is cut into the four parts i, f,
  g and o, in PyTorch's order. Then c = sigmoid(f) * c + sigmoid(i) * tanh(g), and h = sigmoid(o) * tanh(c).
  out holds each step's h, laid out like x. hn and cn, [batch, hidden], are the last h and c; with no step, h0 and c0.
  With reverse, the steps are taken from the last to the first, and out[t] still belongs to x[t].
  An infinite input is unspecified.
inputs:
  x: {grad: true, alias: input}
  h0: {grad: true}
  c0: {grad: true}
  weight_ih: {grad: true}
  # Larger weights would make the recurrence chaotic, so that no result could be told from another.
  weight_hh: {grad: true, range: ["-1 / sqrt(h0.shape[-1])", "1 / sqrt(h0.shape[-1])"]}
  bias_ih: {grad: true, optional: true}
  bias_hh: {grad: true, optional: true}
outputs: [out, hn, cn]
reference: recurrent.py:lstm
cases:
  - name: steps
    inputs:
      x: [b if batch_first else t, t if batch_first else b, f]
      h0: [b, n]
      c0: [b, n]
      weight_ih: [4 * n, f]
      weight_hh: [4 * n, n]
      bias_ih: [4 * n]
      bias_hh: [4 * n]
    extents: {t: [0, 7], b: [0, 129], f: [1, 257], n: [1, 129]}
  - name: many_steps
    inputs: {x: [33, 2, 5], h0: [2, 3], c0: [2, 3], weight_ih: [12, 5], weight_hh: [12, 3], bias_hh: [12]}
    attrs: {batch_first: false}
    dtypes: [bfloat16, float32]
errors:
  - name: features_differ
    inputs: &call {x: [5, 2, 7], h0: [2, 3], c0: [2, 3], weight_ih: [12, 6], weight_hh: [12, 3]}
  - {name: batches_differ, inputs: {<<: *call, x: [5, 4, 6]}}
  - {name: too_few_gates, inputs: {<<: *call, x: [5, 2, 6], weight_ih: [9, 6], weight_hh: [9, 3]}}
  - {name: bias_length, inputs: {<<: *call, x: [5, 2, 6], bias_ih: [3], bias_hh: [12]}}
  - {name: states_differ, inputs: {<<: *call, x: [5, 2, 6], c0: [2, 4]}}
bench:
  - name: encoder
    inputs:
      x: [32, 16, 256]
      h0: [16, 256]
      c0: [16, 256]
      weight_ih: {shape: [1024, 256], range: [-0.0625, 0.0625]}
      weight_hh: [1024, 256]
      bias_ih: [1024]
      bias_hh: [1024]
