op: erfc
extends: ../unary/_unary.yaml
doc: 1 - erf(x), accurate where that is small.
reference: scipy.special:erfc
cases:
  # Few other draws lie between where 1 - erf(x) has lost its digits and where the answer underflows.
  - {name: tail, inputs: {x: {shape: [257], range: [2, 10]}}, values: {only: normal}}
