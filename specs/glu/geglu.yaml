op: geglu
doc: >
  gelu(x) times y, which has the shape of x. gelu is x times the standard normal distribution function of x, or with
  approximate "tanh" 0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))). gelu(-inf) may be 0 (the limit) or NaN (the product).
inputs:
  x: {grad: true}
  y: {grad: true}
attrs:
  approximate: {type: str, default: none, choices: [none, tanh]}
elementwise: true
reference: glu.py:geglu
formula: glu.py:geglu_formula
cases:
  - {name: any_shape, inputs: {x: [..., n], y: [..., n]}}
  - {name: rank_0, inputs: {x: [], y: []}}
errors:
  - {name: shapes_differ, inputs: {x: [2, 3], y: [2, 4]}}
  - {name: unknown_approximation, inputs: {x: [3], y: [3]}, attrs: {approximate: cubic}}
bench:
  - {name: feed_forward, inputs: {x: [512, 8192], y: [512, 8192]}, attrs: {approximate: tanh}}
