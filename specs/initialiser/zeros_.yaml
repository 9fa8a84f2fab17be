op: zeros_
extends: _constant.yaml
doc: Fills x with 0.
reference: patterns.py:zeros_
