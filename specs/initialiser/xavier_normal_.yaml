op: xavier_normal_
extends: _xavier.yaml
doc: >
  Fills x from a normal distribution with mean 0 and standard deviation gain·√(2 / (fan_in + fan_out)).
  Fans that are given replace those of the shape.
law: laws.py:xavier_normal_
cases:
  - {name: linear, inputs: {x: [40, 20]}, sweep: {gain: [1, 2.6]}}
  - {name: conv, inputs: {x: [100, 52, 3, 4]}, attrs: {gain: 0.3}}
