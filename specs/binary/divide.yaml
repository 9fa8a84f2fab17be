op: divide
extends: _differentiable.yaml
doc: x / y, broadcast. It need not be rounded just once, so x times 1 / y is right too.
reference: numpy:divide
