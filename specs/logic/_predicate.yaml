extends: ../unary/_unary.yaml
inputs:
  x: {grad: false}
outputs:
  out: {dtype: bool}
