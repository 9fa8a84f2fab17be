op: exp
extends: _unary.yaml
doc: e to the power x.
reference: numpy:exp
