op: multiply
extends: _exact.yaml
doc: x times y, broadcast. Integers wrap; for bools it is x and y.
reference: numpy:multiply
