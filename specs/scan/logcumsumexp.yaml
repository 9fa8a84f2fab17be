op: logcumsumexp
extends: _along_axis.yaml
doc: log(cumsum(exp(x))) along axis, without overflow or underflow. Imaginary parts are as for logaddexp.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
reference: scan.py:logcumsumexp
make: ../binary/logaddexp.py:unturned
