op: softmax
extends: _softmax.yaml
doc: >
  exp(x) over its sum along axis. A row that holds a NaN, or nothing but -inf, is all NaN.
  +inf gives NaN, and the rest of its row may be NaN or 0.
reference: softmax.py:softmax
