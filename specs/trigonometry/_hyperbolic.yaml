extends: ../unary/_unary.yaml
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
cases:
  - name: near_overflow
    inputs: {x: [65]}
    make: domains.py:where_exp_overflows
    values: {only: normal}
    dtypes: [float16, bfloat16, float32, float64]
