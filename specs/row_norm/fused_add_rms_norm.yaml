op: fused_add_rms_norm
doc: >
  With s = x + residual, out is s / sqrt(mean(s * s) + eps) * weight, with the mean of the last axis, and the output
  residual is s, rounded to nearest. The norm may read s before or after that rounding. x and residual have one shape, and
  weight, which is finite, has the length of their last axis. No input changes. Gradients flow back through both outputs.
inputs:
  x: {grad: true, alias: input}
  residual: {grad: true}
  weight: {grad: true, special: false}
attrs:
  eps: {type: float, default: 1e-6, try: [0.1], alias: epsilon}
outputs:
  out: {}
  residual: {accuracy: {exact: true}}
reference: row_norm.py:fused_add_rms_norm
accuracy: {terms: "x.shape[-1]"}
cases:
  - name: rows
    inputs: {x: [..., n], residual: [..., n], weight: [n]}
  - name: outliers_in_the_stream  # Their squares are past float16's range.
    inputs: {x: [6, 40], residual: {shape: [6, 40], range: [-20000, 20000]}, weight: [40]}
  - name: sum_is_zero
    inputs: {x: {value: [[1.5, -2, 300, 0.25]]}, residual: {value: [[-1.5, 2, -300, -0.25]]}, weight: [4]}
errors:
  - {name: rank_0, inputs: {x: [], residual: [], weight: [1]}}
  - {name: shapes_differ, inputs: {x: [2, 4], residual: [3, 4], weight: [4]}}
  - {name: weight_length, inputs: {x: [2, 4], residual: [2, 4], weight: [3]}}
  - name: integer_input
    inputs: {x: &whole {shape: [2, 4], dtype: int32}, residual: *whole, weight: {shape: [4], dtype: int32}}
    raises: TypeError
bench:
  - {name: tokens, inputs: {x: [1024, 4096], residual: [1024, 4096], weight: [4096]}}
