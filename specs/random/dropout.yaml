op: dropout
doc: >
  Drops each element independently with chance p. out is x / (1 - p) where mask is True, and 0 elsewhere;
  a dropped NaN or infinity may also give NaN. The gradient follows the backend's own mask.
random: true
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  x: {grad: true, alias: input}
attrs:
  p: {type: float, default: 0.5, try: [0.1, 0.75], alias: rate}
outputs:
  out: {}
  mask: {dtype: bool}
reference: dropout.py:dropout
grad_reference: dropout.py:gradient
law: dropout.py:law
properties: dropout.py:follows_mask
accuracy: {terms: 1}
values: {only: [normal, wide, zero_one, nan_last, nonfinite]}
cases:
  - name: any_shape
    inputs: {x: [...]}
  - {name: all_or_nothing, inputs: {x: [7, 33]}, sweep: {p: [0, 1]}}
  - {name: rare_drops, inputs: {x: [256, 256]}, attrs: {p: 0.002}}
errors:
  - {name: no_probability, inputs: {x: [3, 4]}, sweep: {p: [-0.1, 1.5]}}
