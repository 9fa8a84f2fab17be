op: bitwise_or
extends: _bitwise.yaml
doc: x or y, bit by bit in two's complement, broadcast. A bool is one bit.
reference: numpy:bitwise_or
