op: round
extends: _step.yaml
doc: The nearest whole number, and the even one at a tie. The gradient is 0, at the steps too.
reference: unary.py:round_half_even
