op: logcumsumexp
extends: _along_axis.yaml
doc: log(cumsum(exp(x))) along axis, without overflow or underflow.
reference: scan.py:logcumsumexp
