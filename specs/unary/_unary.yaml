inputs:
  x: {grad: true}
elementwise: true
accuracy: {grad_floor: 0}
cases:
  - {name: any_shape, inputs: {x: [..., n]}}
  - {name: rank_0, inputs: {x: []}}
