# Fans follow optest.init.fans: a matrix is [in, out], and a convolution's weight is [out, in, kernel...].
extends: _random.yaml
cases:
  - {name: any, inputs: {x: [m, n]}}
  - {name: any_kernel, inputs: {x: [o, i, ..., k]}, extents: {o: [0, 65], i: [0, 65], k: [0, 65], ...: [0, 65]}}
  - {name: vector, inputs: {x: [4000]}}
  - {name: small, inputs: {x: [10, 5]}}
