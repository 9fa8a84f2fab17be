op: logaddexp
extends: _differentiable.yaml
doc: >
  log(exp(x) + exp(y)), broadcast, without overflow. Libraries differ by multiples of 2πi once an imaginary part
  reaches ±π/2, so that is unspecified, and is not sent.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: logaddexp.py:logaddexp
make: logaddexp.py:unturned
