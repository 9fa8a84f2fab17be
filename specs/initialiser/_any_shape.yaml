extends: _fill.yaml
cases:
  - {name: any, inputs: {x: [..., n]}}
  - {name: scalar, inputs: {x: []}}
