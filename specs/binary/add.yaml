op: add
extends: _exact.yaml
doc: x + y, broadcast. Integers wrap; for bools it is x or y.
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, bool, complex64, complex128]
reference: numpy:add
bench:
  - {name: residual, inputs: {x: [8, 512, 768], y: [8, 512, 768]}}
  - {name: bias, inputs: {x: [4096, 768], y: [768]}}
