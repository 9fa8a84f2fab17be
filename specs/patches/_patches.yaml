extends: ../convolution/_image.yaml
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
attrs:
  kernel_size: {type: [int, ints]}
  dilation: {type: [int, ints], default: 1, try: [2]}
  padding: {type: [int, ints], default: 0, try: [1]}
  stride: {type: [int, ints], default: 1, try: [2, 3]}
