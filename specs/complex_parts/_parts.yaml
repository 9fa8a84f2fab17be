extends: ../unary/_unary.yaml
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
