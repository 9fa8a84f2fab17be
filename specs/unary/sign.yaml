op: sign
extends: _step.yaml
doc: >
  -1, 0 or 1 by the sign of x. NaN may give NaN (the Array API) or 0 (PyTorch). The gradient is 0. Of a complex x
  it is x / |x|, or 0 at 0, with the gradient of that.
accuracy: {exact_if_complex: false}
dtypes: [float16, bfloat16, float32, float64, int8, uint8, int32, int64, complex64, complex128]
reference: unary.py:sign
grad_reference: unary.py:sign_grad
