op: kaiming_uniform_
extends: _kaiming.yaml
doc: Fills x uniformly on ±gain·√(3 / fan), with the gain of nonlinearity at slope a, and the fan that mode picks.
law: laws.py:kaiming_uniform_
