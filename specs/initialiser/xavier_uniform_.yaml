op: xavier_uniform_
extends: _xavier.yaml
doc: Fills x uniformly on ±gain·√(6 / (fan_in + fan_out)). Fans that are given replace those of the shape.
law: laws.py:xavier_uniform_
cases:
  - {name: linear, inputs: {x: [40, 20]}, sweep: {gain: [0.2, 0.25, 1, 2]}}
  - {name: conv, inputs: {x: [100, 52, 3, 4]}, attrs: {gain: 0.5}}
