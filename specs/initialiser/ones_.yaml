op: ones_
extends: _constant.yaml
doc: Fills x with 1.
reference: patterns.py:ones_
