op: squared_relu
doc: The square of x where x is positive, and 0 elsewhere. NaN stays NaN.
elementwise: true
inputs:
  x: {grad: true}
reference: squared_relu.py:squared_relu
cases:
  - name: any_shape
    inputs: {x: [..., n]}
