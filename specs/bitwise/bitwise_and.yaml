op: bitwise_and
extends: _bitwise.yaml
doc: x and y, bit by bit in two's complement, broadcast. A bool is one bit.
reference: numpy:bitwise_and
