op: less
extends: _comparison.yaml
doc: x < y, broadcast. It is false if either is NaN.
reference: numpy:less
