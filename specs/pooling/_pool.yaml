extends: ../convolution/_image.yaml
attrs:
  kernel_size: {type: [int, ints]}
  stride: {type: [int, ints], default: null}
  padding: {type: [int, ints], default: 0}
  ceil_mode: {type: bool, default: false}
