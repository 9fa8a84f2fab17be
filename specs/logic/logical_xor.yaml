op: logical_xor
extends: _connective.yaml
doc: >
  Whether just one of x and y is true, broadcast, as a bool. A number is true unless it is 0 or -0, so NaN is
  true.
reference: numpy:logical_xor
