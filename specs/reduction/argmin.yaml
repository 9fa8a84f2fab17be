op: argmin
extends: _position.yaml
doc: >
  Where x is least along axis, or in flattened x if it is None. Any of several tied places is right. NaN may
  count as the least or be passed over.
reference: position.py:argmin
properties: position.py:points_at_least
