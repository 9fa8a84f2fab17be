inputs:
  x: {grad: true, alias: input}
  target: {grad: true, alias: label}
attrs:
  reduction: {type: str, default: mean, choices: [mean, sum, none]}
accuracy:
  terms: 1 if reduction == "none" else x.size
  grad_terms: 1
cases:
  - name: any_shape
    inputs: {x: [..., n], target: [..., n]}
  - {name: scalar, inputs: {x: [], target: []}}
errors:
  - {name: unequal_shapes, inputs: {x: [3, 4], target: [3, 5]}}
  - {name: unknown_reduction, inputs: {x: [4], target: [4]}, attrs: {reduction: median}}
