op: min
extends: _extreme.yaml
doc: >
  The least of x over axis, or over all axes if it is None, and NaN if any is NaN. Tied elements may share
  the cotangent in any way.
reference: reduction.py:least
