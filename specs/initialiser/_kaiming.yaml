extends: _fans.yaml
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
attrs:
  a: {type: float, default: 0, try: [1.3]}
  mode: {type: str, default: fan_in, choices: [fan_in, fan_out]}
  nonlinearity: {type: str, default: leaky_relu, try: [relu, tanh]}
cases:
  - name: linear
    inputs: {x: [40, 20]}
    sweep: {a: [0, -0.2], mode: [fan_in, fan_out], nonlinearity: [leaky_relu, relu]}
  - name: conv
    inputs: {x: [100, 52, 3, 4]}
    attrs: {a: 0.1, mode: fan_out, nonlinearity: leaky_relu}
  - name: other_gains
    inputs: {x: [160, 100]}
    attrs: {a: 0, mode: fan_in}
    sweep:
      nonlinearity:
        [linear, sigmoid, selu, conv1d, conv2d, conv3d, conv1d_transpose, conv2d_transpose, conv3d_transpose]
    dtypes: [float32]
  - name: large
    inputs: {x: [1024, 512]}
    attrs: {a: 0, mode: fan_in}
    sweep: {nonlinearity: [conv_transpose1d, conv_transpose2d, conv_transpose3d, relu, leaky_relu]}
    dtypes: [float32]
  - {name: half, inputs: {x: [1024, 512]}, attrs: {a: 0, mode: fan_in, nonlinearity: leaky_relu}, dtypes: [float16]}
errors:
  - {name: unknown_mode, inputs: {x: [4, 5]}, attrs: {mode: fan_avg}}
  - {name: unknown_nonlinearity, inputs: {x: [4, 5]}, attrs: {nonlinearity: swish}}
