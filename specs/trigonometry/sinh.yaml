op: sinh
extends: _hyperbolic.yaml
doc: (exp(x) - exp(-x)) / 2, accurate near 0. It is finite a little past where exp overflows.
reference: numpy:sinh
