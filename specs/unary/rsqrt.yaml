op: rsqrt
extends: _unary.yaml
doc: 1 / sqrt(x), and NaN below 0. At -0 either infinity is right.
reference: unary.py:rsqrt
