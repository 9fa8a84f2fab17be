op: gelu
extends: ../unary/_unary.yaml
doc: >
  x times the standard normal distribution function of x, or times its tanh approximation. At -inf it may be
  0 (the limit) or NaN (the product).
reference: gelu.py:gelu
formula: gelu.py:formula
attrs:
  approximate: {type: str, default: none, choices: [none, tanh]}
errors:
  - {name: unknown_approximation, inputs: {x: [3]}, attrs: {approximate: cubic}}
bench:
  - {name: feed_forward, inputs: {x: [1024, 3072]}}
