op: cosh
extends: _hyperbolic.yaml
doc: (exp(x) + exp(-x)) / 2. It is finite a little past where exp overflows.
reference: numpy:cosh
