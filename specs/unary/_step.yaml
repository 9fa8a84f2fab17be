extends: _exact.yaml
grad_reference: unary.py:flat_grad
