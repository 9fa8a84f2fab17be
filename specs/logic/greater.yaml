op: greater
extends: _near.yaml
doc: x > y, broadcast. It is false if either is NaN.
reference: numpy:greater
