op: equal
extends: _comparison.yaml
doc: x == y, broadcast. NaN equals nothing, and -0 equals 0.
reference: numpy:equal
