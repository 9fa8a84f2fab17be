op: minimum
extends: _exact.yaml
doc: >
  The lesser of x and y, broadcast, and NaN if either is NaN. At a tie they may share the cotangent in any
  way.
reference: numpy:minimum
