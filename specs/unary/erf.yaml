op: erf
extends: _unary.yaml
doc: The error function of x.
reference: scipy.special:erf
# The exponent's rounding. Once erf saturates, differences are too coarse to measure it.
accuracy: {grad_floor: 2 * x * x * exp(-x * x)}
