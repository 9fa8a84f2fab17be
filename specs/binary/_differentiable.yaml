extends: _binary.yaml
inputs:
  x: {grad: true}
  y: {grad: true}
accuracy: {grad_floor: 0}
