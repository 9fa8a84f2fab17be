extends: _comparison.yaml
make: logic.py:half_false
