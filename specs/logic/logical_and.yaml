op: logical_and
extends: _connective.yaml
doc: >
  Whether x and y are both true, broadcast, as a bool. A number is true unless it is 0 or -0, so NaN is true.
reference: numpy:logical_and
