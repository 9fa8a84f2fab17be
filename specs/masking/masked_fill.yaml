op: masked_fill
extends: _masking.yaml
doc: >
  A copy of x with value, rounded to its dtype, wherever the bool mask is true. mask broadcasts to the shape of x.
  What x held there leaves no trace, even if it is NaN or infinite.
attrs:
  value: {type: [int, float], try: [3, 0]}
reference: masking.py:masked_fill
cases:
  - name: same_shape
    inputs: {x: [..., n], mask: [..., n]}
  - name: padded_keys
    inputs: {x: [b, 2, 3, m], mask: [b, 1, 1, m]}
    extents: {b: [0, 65], m: [0, 1025]}
    values: {only: [normal, nonfinite]}
  - {name: whole_rows, inputs: {x: [2, 9, 9], mask: [9, 1]}}
  - {name: one_flag, inputs: {x: [3, 4], mask: {value: true}}}
  - {name: scalar, inputs: {x: [], mask: []}}
  - name: floating_value
    inputs: {x: [2, 17, 17], mask: [17, 17]}
    sweep: {value: [-inf, -0.1, -10000, nan]}
    dtypes: [float16, bfloat16, float32, float64]
  - {name: past_float64, inputs: {x: [19], mask: [19]}, attrs: {value: 2 ** 53 + 1}, dtypes: [int64]}
errors:
  - {name: does_not_broadcast, inputs: {x: [2, 3], mask: [3, 2]}}
  - {name: mask_larger, inputs: {x: [3], mask: [2, 3]}, may_accept: true}
  - {name: floating_mask, inputs: {x: [2], mask: {value: [0, 1], dtype: float32}}, raises: TypeError, may_accept: true}
bench:
  - {name: causal_scores, inputs: {x: [2, 8, 512, 512], mask: [512, 512]}, attrs: {value: -10000}, dtypes: [bfloat16, float32]}
