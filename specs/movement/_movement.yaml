extends: _exact.yaml
inputs:
  x: {grad: true, alias: input}
