op: max
extends: _extreme.yaml
doc: >
  The greatest of x over axis, or over all axes if it is None, and NaN if any is NaN. Tied elements may share
  the cotangent in any way.
reference: reduction.py:greatest
