op: erf
extends: _unary.yaml
doc: The error function of x.
reference: scipy.special:erf
