op: normal_
extends: _random.yaml
doc: >
  Fills x from the normal distribution with this mean and standard deviation. Each part of a complex x has that
  mean and half of the variance, as in PyTorch.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
attrs:
  mean: {type: float, default: 0, try: [-2.3]}
  std: {type: float, default: 1, try: [0.6, 2.7]}
law: laws.py:normal_
properties: laws.py:normal_without_width
cases:
  - {name: linear_1, inputs: &linear {x: [40, 20]}, attrs: {mean: 0.2, std: 1.3}}
  - {name: linear_2, inputs: *linear, attrs: {mean: 2.2, std: 4.3}}
  - {name: linear_3, inputs: *linear, attrs: {mean: -0.2, std: 0.2}}
  - {name: linear_4, inputs: *linear, attrs: {mean: -1.5, std: 1.5}}
  - {name: small, inputs: {x: [10, 5]}}
  - {name: conv, inputs: {x: [100, 52, 3, 4]}, attrs: {mean: 0.4, std: 1.9}}
  - {name: half, inputs: {x: [1024, 512]}, attrs: {mean: 0, std: 1}, dtypes: [float16]}
  - {name: no_width, inputs: *linear, attrs: {mean: 0.7, std: 0}}
errors:
  - {name: negative_std, inputs: {x: [4, 5]}, attrs: {std: -1}}
