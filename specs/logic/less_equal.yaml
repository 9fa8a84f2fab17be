op: less_equal
extends: _near.yaml
doc: x <= y, broadcast. It is false if either is NaN, and -0 equals 0.
reference: numpy:less_equal
