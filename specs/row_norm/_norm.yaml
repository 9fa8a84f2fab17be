inputs:
  x: {grad: true, alias: input}
attrs:
  eps: {type: float, default: 1e-5, try: [0.1], alias: epsilon}
errors:
  - {name: rank_0, inputs: {x: []}}
  - {name: weight_length, inputs: {x: [2, 4, 4], weight: [3]}}
  - {name: integer_input, inputs: {x: {shape: [2, 4, 4], dtype: int32}}, raises: TypeError}
