op: layer_norm
extends: _norm.yaml
doc: >
  (x - mean) / sqrt(var + eps) * weight + bias, with the mean and the biased variance of the last axis.
  weight and bias are finite.
inputs:
  weight: &parameter {grad: true, optional: true, special: false}
  bias: *parameter
reference: row_norm.py:layer_norm
accuracy: {terms: "x.shape[-1]"}
cases:
  - name: rows
    inputs: {x: [..., n], weight: [n], bias: [n]}
errors:
  - {name: bias_length, inputs: {x: [2, 4], bias: [3]}}
bench:
  - {name: tokens, inputs: {x: [4096, 1024], weight: [1024], bias: [1024]}}
