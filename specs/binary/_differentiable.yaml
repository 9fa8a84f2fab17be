extends: _binary.yaml
inputs:
  x: {grad: true}
  y: {grad: true}
