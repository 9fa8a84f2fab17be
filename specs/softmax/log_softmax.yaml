op: log_softmax
extends: _softmax.yaml
doc: >
  x less the log of the sum of exp(x) along axis. A row that holds a NaN, or nothing but -inf, is all NaN.
  +inf gives NaN, and the rest of its row may be NaN or -inf.
reference: softmax.py:log_softmax
