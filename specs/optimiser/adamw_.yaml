op: adamw_
doc: >
  One step of AdamW, counted from 1. m and v move towards grad and its square; param shrinks by
  lr * weight_decay, then loses lr * m' / (sqrt(v') + eps), where m' and v' are corrected for bias.
  It overwrites and returns param, m and v. Only grad may hold NaN or infinity. Each part of a complex
  number is a parameter of its own.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  param: {mutates: true, special: false}
  grad: {}
  m: {mutates: true, special: false, alias: exp_avg}
  v: {mutates: true, range: [0, inf], alias: exp_avg_sq}
attrs:
  lr: {type: float, try: [0.3, 1e-3]}
  beta1: {type: float, try: [0.9, 0.6]}
  beta2: {type: float, try: [0.95, 0.999]}
  eps: {type: float, try: [1e-8, 0.1]}
  weight_decay: {type: float, try: [0.2, 0]}
  step: {type: int, try: [3, 1, 1000]}
outputs:
  param: {is: param}
  m: {is: m}
  v: {is: v}
reference: adamw.py:adamw_
accuracy: {terms: 2}
cases:
  - name: any_shape
    inputs: {param: [...], grad: [...], m: [...], v: [...]}
  - name: first_step
    inputs: {param: [5, 13], grad: [5, 13], m: &zeros {shape: [5, 13], value: 0}, v: *zeros}
    attrs: {step: 1}
errors:
  - {name: step_0, inputs: {param: [3], grad: [3], m: [3], v: [3]}, attrs: {step: 0}}
  - {name: unequal_shapes, inputs: {param: [3], grad: [4], m: [3], v: [3]}}
