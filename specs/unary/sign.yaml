op: sign
extends: _step.yaml
doc: -1, 0 or 1 by the sign of x. NaN may give NaN (the Array API) or 0 (PyTorch). The gradient is 0.
reference: unary.py:sign
