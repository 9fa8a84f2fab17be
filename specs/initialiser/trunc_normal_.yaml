op: trunc_normal_
extends: _random.yaml
doc: Fills x from a normal distribution conditioned on [a, b]. The bounds are values, not multiples of std.
attrs:
  mean: {type: float, default: 0, try: [1.4, 10]}
  std: {type: float, default: 1, try: [0.02, 2.6]}
  a: {type: float, default: -2, try: [-9, 6]}
  b: {type: float, default: 2, try: [7]}
law: laws.py:trunc_normal_
# Further out than this, the density is too steep for a rounded draw to say anything.
where: a < b and max(a - mean, mean - b) <= 8 * std
cases:
  - {name: linear_1, inputs: &linear {x: [40, 20]}, attrs: {mean: 0.2, std: 1.3, a: 1, b: 2}}
  - {name: linear_2, inputs: *linear, attrs: {mean: 2.2, std: 4.3, a: 1.3, b: 2}}
  - {name: linear_3, inputs: *linear, attrs: {mean: -0.2, std: 0.2, a: -1, b: 2.9}}
  - {name: linear_4, inputs: *linear, attrs: {mean: -1.5, std: 1.5, a: -1.4, b: 2.9}}
  - {name: small, inputs: {x: [10, 5]}}
  - {name: conv, inputs: {x: [100, 52, 3, 4]}, attrs: {mean: 0.4, std: 1.9, a: -1.9, b: 6}}
errors:
  - {name: reversed_bounds, inputs: {x: [4, 5]}, attrs: {a: 2, b: 1}}
