op: logical_or
extends: _connective.yaml
doc: Whether x or y is true, broadcast, as a bool. A number is true unless it is 0 or -0, so NaN is true.
reference: numpy:logical_or
