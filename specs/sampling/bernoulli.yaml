op: bernoulli
doc: >
  In the shape and dtype of x: each element is 1 with the chance that x has there, and 0 otherwise, independently of the
  others. x lies in [0, 1]. It has no gradient.
random: true
inputs:
  x: {range: [0, 1], alias: [input, p]}
reference: choices.py:bernoulli
law: choices.py:bernoulli_law
accuracy: {exact: true}
values: {only: [normal, same_sign, tiny, zero_one]}
cases:
  - name: any_shape
    inputs: {x: [...]}
  - {name: fair, inputs: {x: {shape: [256, 256], value: 0.5}}}
  # A uniform draw in a half type is too coarse for the first two, and reaches 0 or 1 often enough to spoil the third.
  - {name: rare, inputs: {x: {shape: [256, 256], value: 1e-4}}}
  - {name: nearly_sure, inputs: {x: {shape: [256, 256], value: 0.99609375}}}
  - {name: sure, inputs: {x: {shape: [16384, 4], value: [0, 1, 1, 0]}}}
  - {name: sure_to_the_end, inputs: {x: {shape: [3, 13], value: 1}}}
  - {name: surer_than_float16, inputs: {x: {shape: [512, 256], value: 0.99978}}, dtypes: [float32]}
errors:
  - {name: negative, inputs: {x: {value: [0.5, -0.25]}}, may_accept: true}
  - {name: above_1, inputs: {x: {value: [0.5, 1.5]}}, may_accept: true}
  - {name: integers, inputs: {x: {value: [0, 1], dtype: int32}}, raises: TypeError, may_accept: true}
