op: binary_cross_entropy
doc: >
  -weight * (target * log(x) + (1 - target) * log(1 - x)), where x and target have one shape and lie in [0, 1], and
  weight broadcasts to it. Each logarithm is clamped from below at -100. The mean divides by the number of elements,
  and over nothing is NaN. Only x has a gradient. It is that function's derivative, in which a clamped logarithm is a
  constant, or PyTorch's weight * (x - target) / max(x * (1 - x), 1e-12). The two differ only at the very ends.
inputs:
  x: {grad: true, range: &unit [0, 1 + 1e-12], alias: input}
  target: {range: *unit, alias: label}
  weight: {optional: true, range: [0, inf]}
attrs:
  reduction: {type: str, default: mean, choices: [mean, sum, none]}
reference: probabilities.py:binary_cross_entropy
formula: probabilities.py:formula
grad_reference: probabilities.py:gradient
accuracy:
  terms: 1 if reduction == "none" else x.size
  grad_terms: 1
cases:
  - name: any_shape
    inputs: {x: [..., n], target: [..., n], weight: [..., n]}
  - {name: class_weights, inputs: {x: [3, 5], target: [3, 5], weight: [5]}}
  - name: certain
    inputs: {x: {value: [0, 0, 0, 1, 1, 1, 0.5]}, target: {value: [0, 1, 0.25, 0, 1, 0.25, 1]}}
  - name: nearly_certain  # The last is clamped in float64.
    inputs: {x: {value: [1e-9, 1e-20, 1e-30, 1e-60]}, target: {value: [1, 0.5, 1, 1]}}
    attrs: {reduction: none}
  - {name: scalar, inputs: {x: [], target: []}}
errors:
  - {name: unequal_shapes, inputs: {x: [3, 4], target: [3, 5]}}
  - {name: weight_shape, inputs: {x: [3, 4], target: [3, 4], weight: [3]}}
  - {name: unknown_reduction, inputs: {x: [4], target: [4]}, attrs: {reduction: median}}
  - {name: no_probability, inputs: {x: {value: [0.5, 1.5]}, target: [2]}, may_accept: true}
