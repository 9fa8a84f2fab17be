op: uniform_
extends: _random.yaml
doc: Fills x, or each part of it, uniformly on [a, b). Rounding to the dtype may reach b.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
attrs:
  a: {type: float, default: 0, try: [-3]}
  b: {type: float, default: 1, try: [2]}
law: laws.py:uniform_
properties: laws.py:uniform_without_width
cases:
  - {name: linear_1, inputs: &linear {x: [40, 20]}, attrs: {a: 0.2, b: 1.3}}
  - {name: linear_2, inputs: *linear, attrs: {a: 2.2, b: 4.3}}
  - {name: linear_3, inputs: *linear, attrs: {a: -0.2, b: 0.2}}
  - {name: linear_4, inputs: *linear, attrs: {a: -1.5, b: 1.5}}
  - {name: small, inputs: {x: [10, 5]}}
  - {name: conv, inputs: {x: [100, 52, 3, 4]}, attrs: {a: 0.4, b: 1.9}}
  - {name: half, inputs: {x: [1024, 512]}, attrs: {a: 0, b: 1}, dtypes: [float16]}
  - {name: no_width, inputs: *linear, attrs: {a: 0.7, b: 0.7}}
errors:
  - {name: reversed_bounds, inputs: {x: [4, 5]}, attrs: {a: 2, b: 1}}
