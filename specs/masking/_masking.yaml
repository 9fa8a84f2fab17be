extends: ../movement/_movement.yaml
inputs:
  mask: {dtype: bool}
