inputs:
  x: {grad: true}
elementwise: true
cases:
  - {name: any_shape, inputs: {x: [..., n]}}
  - {name: rank_0, inputs: {x: []}}
