op: bitwise_xor
extends: _bitwise.yaml
doc: x xor y, bit by bit in two's complement, broadcast. A bool is one bit.
reference: numpy:bitwise_xor
