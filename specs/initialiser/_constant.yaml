extends: _any_shape.yaml
dtypes: [float16, bfloat16, float32, float64, int32, int64, complex64, complex128]
accuracy: {exact: true}
cases:
  - {name: linear, inputs: {x: [40, 20]}}
  - {name: small, inputs: {x: [10, 5]}}
  - {name: conv, inputs: {x: [100, 52, 3, 4]}, dtypes: [float32]}
  - {name: half, inputs: {x: [1024, 512]}, dtypes: [float16]}
