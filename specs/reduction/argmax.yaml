op: argmax
extends: _position.yaml
doc: >
  Where x is greatest along axis, or in flattened x if it is None. Any of several tied places is right. NaN
  may count as the greatest or be passed over.
reference: position.py:argmax
properties: position.py:points_at_greatest
