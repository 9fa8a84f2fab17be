op: logcumsumexp
extends: _along_axis.yaml
doc: log(cumsum(exp(x))) along axis, without overflow or underflow.
reference: scan.py:logcumsumexp
accuracy: {floor: 1, grad_floor: scan.py:logcumsumexp_grad_floor}
