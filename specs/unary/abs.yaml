op: abs
extends: _exact.yaml
doc: The magnitude of x. The most negative integer wraps to itself. At 0, any slope in [-1, 1] is right.
reference: numpy:abs
