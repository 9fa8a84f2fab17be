extends: _fans.yaml
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
attrs:
  gain: {type: float, default: 1, try: [0.3, 2.6]}
  fan_in: {type: float, default: null, try: [50]}
  fan_out: {type: float, default: null, try: [700]}
cases:
  - {name: half, inputs: {x: [1024, 512]}, attrs: {gain: 1, fan_in: null, fan_out: null}, dtypes: [float16]}
