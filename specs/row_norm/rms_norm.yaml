op: rms_norm
extends: _norm.yaml
doc: x / sqrt(mean(x * x) + eps) * weight, with the mean of the last axis. weight is finite. No conjugate is taken.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  weight: {grad: true, optional: true, special: false}
attrs:
  eps: {default: 1e-6}
reference: row_norm.py:rms_norm
accuracy: {terms: "x.shape[-1]"}
cases:
  - name: rows
    inputs: {x: [..., n], weight: [n]}
bench:
  - {name: tokens, inputs: {x: [1024, 4096], weight: [4096]}}
